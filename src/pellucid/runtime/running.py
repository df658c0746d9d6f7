"""Setting up where work runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pellucid.core.extras import require_extra
from pellucid.core.folders import cache_folder
from pellucid.reading.images import source_files
from pellucid.runtime.cache import Cache, cache_limit
from pellucid.runtime.runner import Progress, Runner, threaded
from pellucid.settings.running import Running


def open_cache() -> Cache:
    return Cache(cache_folder(), cache_limit(), source_files)


def clear_cache() -> None:
    """Delete every cached feature and checkpoint."""
    open_cache().clear()


@contextmanager
def running(settings: Running) -> Iterator[Runner]:
    cache = open_cache() if settings.cache and cache_limit() else None
    if settings.cluster is None:
        place = threaded(settings.jobs)
    else:
        require_extra("cluster", "--cluster")
        from pellucid.runtime.cluster import on_cluster

        place = on_cluster(settings.cluster)
    with place as runner, _progress(settings.progress) as progress:
        yield replace(runner, cache=cache, device=settings.device, progress=progress)


@contextmanager
def _progress(wanted: bool) -> Iterator[Progress | None]:
    if not (wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield None
        return
    from pellucid.runtime.bars import Bars

    with Bars() as bars:
        yield bars.follow
