"""Running and timing a program, and the inputs that several parts share."""

import compileall
import csv
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pellucid
from pellucid.core.cases import Case, ImageFile
from pellucid.core.images import Volume
from pellucid.reading.images import read_volume

# A child's peak starts from its parent's size, so a small process stands between it and the benchmark.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def timed(*words: object, status: int = 0, **environment: object) -> Cost:
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    watched = subprocess.run(
        [sys.executable, "-c", _WATCHER, *map(str, words)], env=settings, text=True, capture_output=True, check=True
    )
    ended, seconds, kilobytes = watched.stdout.split()
    if int(ended) != status:
        sys.exit(f"{words[:4]} ended with status {ended}: {watched.stderr[-2000:]}")
    return Cost(float(seconds), int(kilobytes) * 1024 / 1e6)


@dataclass(frozen=True)
class Bench:
    data: Path
    scratch: Path
    peers: Mapping[str, str | None]  # each one's Python

    def __post_init__(self) -> None:
        compileall.compile_dir(Path(pellucid.__file__).parent, quiet=1)  # as installing does

    def command(self, *arguments: object, status: int = 0, **environment: object) -> Cost:
        environment = {"PELLUCID_CACHE": self.scratch / "cache", **environment}
        return timed(sys.executable, "-m", "pellucid", *arguments, status=status, **environment)

    def best(self, repeats: int, *arguments: object) -> Cost:
        """With no cache. The best of the repeats, so that no compiling counts."""
        return min(self.command(*arguments, "--no-cache") for _ in range(repeats))

    def chest(self) -> Volume:
        return read_volume(ImageFile(next((self.data / "covid-chests").glob("*/P002"))))

    def sheet(self, name: str, cases: Iterable[Case], concepts: Sequence[str] = ()) -> Path:
        """`concepts` are yes or no."""
        header = ["id", "path", "mask", "label", "patient", *(f"concept:{concept}" for concept in concepts)]
        rows = [
            [
                f"case-{at}",
                case.path,
                case.mask or "",
                case.label,
                case.patient or "",
                *map(case.concepts.get, concepts),
            ]
            for at, case in enumerate(cases)
        ]
        with (path := self.scratch / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path
