"""Setting up where work runs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from pellucid.core.extras import require_extra
from pellucid.core.runner import Runner, threaded
from pellucid.reading.images import source_files
from pellucid.storage.cache import Cache, cache_folder, cache_limit
from pellucid.workflows.options import refuse_unknown, take


@dataclass(frozen=True)
class Run:
    jobs: int | None = None
    cluster: str | None = None
    device: str = "auto"
    cache: bool = True
    progress: bool = False


def open_cache() -> Cache:
    return Cache(cache_folder(), cache_limit(), source_files)


def clear_cache() -> None:
    """Delete every cached feature and checkpoint."""
    open_cache().clear()


@contextmanager
def running(options: dict[str, Any]) -> Iterator[Runner]:
    """Takes the last group of options, so any that remain are a mistake."""
    run = take(options, Run)
    refuse_unknown(options)
    cache = open_cache() if run.cache and cache_limit() else None
    if run.cluster is not None:
        require_extra("cluster", "--cluster")
        from pellucid.workflows.cluster import on_cluster
    with threaded(run.jobs) if run.cluster is None else on_cluster(run.cluster) as runner, _bars(run.progress) as bars:
        yield replace(runner, cache=cache, device=run.device, progress=None if bars is None else bars.follow)


class _Bars(Progress):
    def follow(self, items: Iterable[Any], title: str, total: int) -> Iterator[Any]:
        task = self.add_task(title, total=total)
        try:
            for item in items:
                yield item
                self.advance(task)
        finally:
            self.remove_task(task)


@contextmanager
def _bars(wanted: bool) -> Iterator[_Bars | None]:
    console = Console(stderr=True)
    if not (wanted and (console.is_terminal or console.is_jupyter)):
        yield None
        return
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with _Bars(*columns, console=console, transient=True, redirect_stdout=False) as bars:
        yield bars
