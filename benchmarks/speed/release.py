"""Beside release 0.2.0, which is taken from this clone's history."""

import compileall
import subprocess
from pathlib import Path

import pellucid
from benchmarks.speed.bench import Bench, Cost
from pellucid.core.cases import Split
from pellucid.synthetic.chests import write_chests

RELEASE = "3895eec"


class Race:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        source = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=Path(__file__).parents[2])
        subprocess.run(["tar", "-x", "-C", bench.scratch], input=source, check=True)
        compileall.compile_dir(bench.scratch / "src", quiet=1)

    def run(self, version: str, *arguments: object, **environment: object) -> Cost:
        """A text with {} in it is a file of that version's own."""
        scratch = self.bench.scratch
        words = [word.format(scratch / version) if isinstance(word, str) else word for word in arguments]
        released = {"PYTHONPATH": scratch / "src"} if version == "old" else {}
        return self.bench.command(*words, PELLUCID_CACHE=scratch / f"{version}-cache", **released, **environment)

    def both(self, *arguments: object) -> None:
        for version in ("old", "new"):
            self.run(version, *arguments)

    def report(self, title: str, repeats: int, *arguments: object) -> None:
        runs = [(self.run("old", *arguments), self.run("new", *arguments)) for _ in range(repeats)]
        old, ours = (min(side) for side in zip(*runs, strict=True))
        print(f"{title}: {ours}; 0.2.0 {old}; {old.seconds / ours.seconds:.2f} times", flush=True)


def first_run(bench: Bench) -> None:
    """With no compiled kernels yet, as after installing."""
    race = Race(bench)
    arguments = ("train", bench.data / "lung-nodules/labels.csv", "--out", "{}-first", "--no-cache")
    old, ours = (
        race.run(version, *arguments, NUMBA_CACHE_DIR=bench.scratch / f"{version}-kernels")
        for version in ("old", "new")
    )
    print(f"train, lung-nodules, first run: {ours}; 0.2.0 {old}; {old.seconds / ours.seconds:.2f} times", flush=True)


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
    race.report("crossval, lung-nodules, with pages", 1, "crossval", nodules, "--out", "{}-folds", fresh)
    chests = pellucid.read_data(bench.data / "covid-severity").cases[::2]
    others = bench.sheet("other-chests", chests[1::2])
    race.both("train", bench.sheet("chests", chests[::2]), "--out", "{}-severity", "--positive", "extensive")
    for cache in ("an empty", "a full"):
        race.report(
            f"evaluate, 46 chests, with {cache} cache", 1, "evaluate", "{}-severity", others, "--out", "{}-pages"
        )


def skin(bench: Bench) -> None:
    race = Race(bench)
    derm7pt = bench.data / "derm7pt"
    cases = pellucid.read_data(derm7pt).where(Split.TEST).cases[::3][:100]
    sheet = bench.sheet("hundred", cases)
    # A quarter of the cases makes a model that is as quick to decide.
    training = pellucid.read_data(derm7pt).where(Split.TRAIN, Split.VALIDATION)
    race.report(
        "train, 127 of Derm7pt",
        1,
        "train",
        bench.sheet("some", training.cases[::4], training.concepts),
        "--out",
        "{}-skin",
    )
    race.report("predict, 100 photographs", 1, "predict", "{}-skin", sheet, "--out", "{}-100.csv", "--no-cache")
    race.both("train", sheet, "--out", "{}-borrowed", "--concepts-from", "dermoscopy")
    others = bench.sheet("others", training.cases[1::10])
    for cache in ("an empty", "a full"):
        title = f"evaluate, 51 photographs, with --concepts-from dermoscopy and {cache} cache"
        race.report(title, 1, "evaluate", "{}-borrowed", others, "--out", "{}-photographs")
