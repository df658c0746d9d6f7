"""Each everyday command and its Python twin, with an empty cache and then with a full one."""

import shutil
import sys
from pathlib import Path

import pellucid
from benchmarks.speed.bench import Bench, timed

_OF_A_MODEL = ("predict", "describe")


def twin(command: str, inputs: list[str], options: dict[str, str]) -> str:
    """The Python for a command."""
    arguments = [*map(repr, inputs), *(f"{name}={value!r}" for name, value in options.items())]
    if command == "explain":
        return f"pellucid.load({arguments[0]}).explain({', '.join(arguments[1:-1])}).save({options['out']!r})"
    if command in _OF_A_MODEL:
        return f"pellucid.load({arguments[0]}).{command}({', '.join(arguments[1:])})"
    if command in ("evaluate", "atlas", "revise", "calibrate"):
        arguments[0] = f"pellucid.load({arguments[0]})"
    return f"pellucid.{command}({', '.join(arguments)})"


def report(bench: Bench, title: str, command: str, *given: Path, **named: object) -> None:
    inputs = list(map(str, given))
    options = {name: str(value) for name, value in named.items()}
    flags = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    doors = (("-m", "pellucid", command, *inputs, *flags), ("-c", f"import pellucid; {twin(command, inputs, options)}"))
    seconds = []
    cache = bench.scratch / "door-cache"
    for words in doors:
        shutil.rmtree(cache, ignore_errors=True)
        seconds += [timed(sys.executable, *words, PELLUCID_CACHE=cache).seconds for _ in range(2)]
    print(f"{command}, {title}: " + "{:.1f} and {:.1f} s; Python {:.1f} and {:.1f} s".format(*seconds), flush=True)


def every_command(bench: Bench) -> None:
    folder = bench.scratch
    chests = pellucid.read_data(bench.data / "covid-severity").cases
    photographs = pellucid.read_data(bench.data / "derm7pt").cases[::8]
    for title, cases, options in (
        ("chests", chests[::2], {"positive": "extensive"}),
        ("photographs", photographs, {"concepts_from": "dermoscopy"}),
    ):
        training = bench.sheet(f"{title}-training", cases[::2])
        others = bench.sheet(f"{title}-others", cases[1::2])
        model = folder / f"{title}.pellucid"
        one = cases[1].path
        many = f"{len(cases[::2])} {title}"
        report(bench, many, "check", training)
        report(bench, many, "train", training, **options, out=model)
        report(bench, f"a model of {title}", "describe", model)
        report(bench, f"one of the {title}", "predict", model, one, out=folder / "one.csv")
        report(bench, f"one of the {title}", "explain", model, one, out=folder / "one.html")
        report(bench, f"one of the {title}", "segment", one, out=folder / "masks")
        report(bench, many, "predict", model, others, out=folder / "many.csv")
        report(bench, many, "evaluate", model, others, out=folder / "evaluation")
    _patterns(bench)
    _nodules(bench)


def _patterns(bench: Bench) -> None:
    folder = bench.scratch
    cells = pellucid.read_data(bench.data / "blood-cells").cases[::25]
    training = bench.sheet("cells-training", cells[::2])
    others = bench.sheet("cells-others", cells[1::2])
    model = folder / "cells.pellucid"
    many = f"{len(cells[::2])} cells"
    (verdicts := folder / "patterns.csv").write_text("pattern,keep\npattern 1,no\n")
    report(bench, many, "train", training, resolution=224, out=model)
    report(bench, "one cell", "explain", model, cells[1].path, out=folder / "one.html")
    report(bench, many, "atlas", model, training, out=folder / "atlas.html")
    report(bench, many, "revise", model, training, patterns=verdicts, out=folder / "revised.pellucid")
    report(bench, many, "calibrate", model, others, out=folder / "calibrated.pellucid")


def _nodules(bench: Bench) -> None:
    case = pellucid.read_data(bench.data / "lung-nodules").cases[0]
    report(bench, "one nodule", "findings", case.path, mask=case.mask, out=bench.scratch / "findings")
