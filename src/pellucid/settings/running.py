"""Where work runs, and what it may replace."""

from dataclasses import dataclass

from pellucid.settings.fields import Typed, option, switch
from pellucid.settings.parsers import job_count


@dataclass(frozen=True)
class Running:
    """Running"""

    jobs: int | None = option(None, job_count, "N", "How many cores to use. All by default.")
    cluster: str | None = option(None, str, "ADDRESS", "Run on this dask.distributed scheduler.")
    device: str = option("auto", str, "NAME", "auto, cpu, cuda, or any device that torch names.")
    cache: bool = switch(True, "Keep features on disk for the next run. On by default.")
    progress: bool = option(False, bool, "", "Show progress bars.", typed=Typed.NEVER)


@dataclass(frozen=True)
class Writing:
    """Writing"""

    overwrite: bool = switch(False, "Replace files that Pellucid did not write for this purpose. Never an input.")
