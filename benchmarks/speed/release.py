"""Beside release 0.1.0, which is taken from this clone's history and needs `typer` installed."""

import compileall
import subprocess
from pathlib import Path

import pellucid
from benchmarks.speed.bench import Bench, Cost
from pellucid.core.cases import Split
from pellucid.synthetic.chests import write_chests

RELEASE = "e0f17cf"


class Race:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        source = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=Path(__file__).parents[2])
        subprocess.run(["tar", "-x", "-C", bench.scratch], input=source, check=True)
        compileall.compile_dir(bench.scratch / "src", quiet=1)

    def run(self, version: str, *arguments: object) -> Cost:
        """A text with {} in it is a file of that version's own."""
        scratch = self.bench.scratch
        words = [word.format(scratch / version) if isinstance(word, str) else word for word in arguments]
        released = {"PYTHONPATH": scratch / "src"} if version == "old" else {}
        return self.bench.command(*words, PELLUCID_CACHE=scratch / f"{version}-cache", **released)

    def both(self, *arguments: object) -> None:
        for version in ("old", "new"):
            self.run(version, *arguments)

    def report(self, title: str, repeats: int, *arguments: object, new: tuple[object, ...] = ()) -> None:
        runs = [(self.run("old", *arguments), self.run("new", *(new or arguments))) for _ in range(repeats)]
        old, ours = (min(side) for side in zip(*runs, strict=True))
        print(f"{title}: {ours}; 0.1.0 {old}; {old.seconds / ours.seconds:.2f} times", flush=True)


def scans_and_checks(bench: Bench) -> None:
    race = Race(bench)
    fresh = "--no-cache"
    nodules = bench.data / "lung-nodules/labels.csv"
    chest = next((bench.data / "covid-chests").glob("*/normal*"))
    case = pellucid.read_data(nodules).cases[0]
    race.both("train", nodules, "--out", "{}-nodules")
    race.both("train", write_chests(bench.scratch / "chests", 12), "--out", "{}-chests")
    one = (case.path, "--mask", case.mask, "--out", "{}-one.csv", fresh)
    race.report("predict, one nodule", 5, "predict", "{}-nodules", *one)
    race.report("predict, a DICOM chest", 3, "predict", "{}-chests", chest, "--out", "{}-chest.csv", fresh)
    race.report("crossval, lung-nodules, with pages", 2, "crossval", nodules, "--out", "{}-folds", fresh)
    race.report("check, ham10000", 2, "check", bench.data / "ham10000", fresh)


def skin(bench: Bench) -> None:
    race = Race(bench)
    derm7pt = bench.data / "derm7pt"
    cases = pellucid.read_data(derm7pt).where(Split.TEST).cases[::3][:100]
    sheet = bench.sheet("hundred", cases)
    race.report("train, Derm7pt", 1, "train", derm7pt, "--out", "{}-skin")
    race.report("predict, 100 photographs", 1, "predict", "{}-skin", sheet, "--out", "{}-100.csv", "--no-cache")
    race.run("new", "train", sheet, "--out", "{}-borrowed", "--concepts-from", "dermoscopy")
    one = (cases[0].path, "--out", "{}-photograph.csv", "--no-cache")
    title = "predict, one photograph, with --concepts-from dermoscopy"
    race.report(title, 2, "predict", "{}-skin", *one, new=("predict", "{}-borrowed", *one))
