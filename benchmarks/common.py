"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

# Designs were tried on seeds 0 to 2.
FRESH_SEEDS = (11, 12, 13)


def data_folder() -> Path:
    named = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("PELLUCID_DATA")
    if not named:
        sys.exit("Name the folder that holds the data sets, as the first argument or in PELLUCID_DATA.")
    return Path(named)


def real_chest(data: Path) -> Path:
    return sorted((data / "covid-chests").glob("*/*"))[0]


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


# A child's peak starts from its parent's size, so a small process stands between it and the benchmark.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def command(*arguments: object, status: int = 0, **environment: object) -> tuple[float, float]:
    """Run `pellucid` in a new process, and give its seconds and its peak memory in MB. Linux only."""
    words = [sys.executable, "-c", _WATCHER, sys.executable, "-m", "pellucid", *map(str, arguments)]
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    ended, seconds, kilobytes = subprocess.check_output(words, env=settings, text=True).split()
    if int(ended) != status:
        sys.exit(f"pellucid {arguments[0]} ended with status {ended}.")
    return float(seconds), int(kilobytes) * 1024 / 1e6
