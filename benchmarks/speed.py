"""Whole commands beside release 0.1.0, in one run: `python -m benchmarks.speed DATA [scans] [skin]`.

The release is taken from this clone's history, and needs `typer` installed beside this version's dependencies.
"""

import compileall
import csv
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pellucid
from benchmarks.common import command, data_folder
from pellucid.core.cases import Split
from pellucid.synthetic.chests import write_chests

RELEASE = "e0f17cf"
DATA = data_folder()


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        source = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=Path(__file__).parent.parent)
        subprocess.run(["tar", "-x", "-C", scratch], input=source, check=True)
        for folder in (scratch / "src", Path(pellucid.__file__).parent):
            compileall.compile_dir(folder, quiet=1)  # as installing does

    def run(self, version: str, *arguments: object) -> tuple[float, float]:
        """A text with {} in it is a file of that version's own."""
        words = [word.format(self.scratch / version) if isinstance(word, str) else word for word in arguments]
        released = {"PYTHONPATH": self.scratch / "src"} if version == "old" else {}
        return command(*words, PELLUCID_CACHE=self.scratch / f"{version}-cache", **released)

    def both(self, *arguments: object) -> None:
        for version in ("old", "new"):
            self.run(version, *arguments)

    def race(self, title: str, *arguments: object, repeats: int = 3, new: tuple[object, ...] = ()) -> None:
        """The best of the repeats, so that neither pays for compiling its kernels."""
        runs = [(self.run("old", *arguments), self.run("new", *(new or arguments))) for _ in range(repeats)]
        (old, old_memory), (ours, memory) = (min(side) for side in zip(*runs, strict=True))
        print(
            f"{title}: {ours:.2f} s, {memory:.0f} MB; 0.1.0 {old:.2f} s, {old_memory:.0f} MB; {old / ours:.2f} times",
            flush=True,
        )


def scans(bench: Bench) -> None:
    nodules, chest = DATA / "lung-nodules/labels.csv", next((DATA / "covid-chests").glob("*/normal*"))
    case, fresh, contours = pellucid.read_data(nodules).cases[0], "--no-cache", ("--method", "contours")
    bench.both("train", nodules, "--out", "{}-nodules")
    bench.both("train", nodules, "--out", "{}-contours", *contours)
    bench.both("train", write_chests(bench.scratch / "chests", 12), "--out", "{}-chests")
    for title, model in (("predict, one nodule", "{}-nodules"), ("  by contours", "{}-contours")):
        bench.race(title, "predict", model, case.path, "--mask", case.mask, "--out", "{}-one.csv", fresh)
    bench.race("predict, a DICOM chest", "predict", "{}-chests", chest, "--out", "{}-chest.csv", fresh, repeats=2)
    bench.race("features, lung-nodules", "features", nodules, "--out", "{}-features.csv", fresh, repeats=2)
    bench.race("crossval, lung-nodules, with pages", "crossval", nodules, "--out", "{}-folds", fresh, repeats=1)
    bench.race("  by contours", "crossval", nodules, "--out", "{}-contour-folds", *contours, fresh, repeats=1)
    bench.race("check, ham10000", "check", DATA / "ham10000", fresh, repeats=1)


def skin(bench: Bench) -> None:
    cases = pellucid.read_data(DATA / "derm7pt").where(Split.TEST).cases[:100]
    with (sheet := bench.scratch / "hundred.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["path", "label"], *([case.path, ("nevus", "melanoma")[at % 2]] for at, case in enumerate(cases))]
        )
    bench.race("train, Derm7pt", "train", DATA / "derm7pt", "--out", "{}-skin", repeats=1)
    bench.race("predict, 100 photographs", "predict", "{}-skin", sheet, "--out", "{}-100.csv", "--no-cache", repeats=1)
    bench.run("new", "train", sheet, "--out", "{}-borrowed", "--concepts-from", "dermoscopy")
    one = (cases[0].path, "--out", "{}-photograph.csv", "--no-cache")
    title = "predict, one photograph, with --concepts-from dermoscopy"
    bench.race(title, "predict", "{}-skin", *one, repeats=2, new=("predict", "{}-borrowed", *one))


if __name__ == "__main__":
    parts: dict[str, Callable[[Bench], None]] = {"scans": scans, "skin": skin}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        for name in sys.argv[2:] or parts:
            parts[name](bench)
