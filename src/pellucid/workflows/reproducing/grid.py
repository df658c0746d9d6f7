"""Running a table's cells, keeping each finished run, and setting the figures beside the paper's."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pellucid.baselines.catalogue import DEFAULT_EPOCHS
from pellucid.core.cases import Cohort
from pellucid.core.classes import order_classes
from pellucid.core.errors import InputError, PellucidError, UsageError
from pellucid.core.extras import require_extra
from pellucid.core.runner import Runner
from pellucid.core.tables import Cell, Table
from pellucid.core.version import __version__
from pellucid.reading.data import finished, read_data
from pellucid.reading.datasets.union import find_skin_sets, read_union
from pellucid.reading.options import ReadOptions
from pellucid.report.data import to_csv, to_json
from pellucid.report.pages import summary_page
from pellucid.storage.atomic import check_writable, write_text
from pellucid.workflows.checking import check_cohort, refuse
from pellucid.workflows.options import Location, checked_size, listed, log, one_of, take_reading, three_numbers
from pellucid.workflows.reproducing.layouts import LAYOUTS, GridCell, Plan
from pellucid.workflows.reproducing.runs import Result, Run
from pellucid.workflows.running import running


def reproduce(
    table: str,
    data: Location,
    out: Location,
    only: Mapping[str, str | Sequence[str]] | None = None,
    seeds: int | None = None,
    backbones: str | Sequence[str] = (),
    sizes: str | Sequence[str] = (),
    epochs: str | Sequence[int] = (100, 30, 10),
    baseline_epochs: int = DEFAULT_EPOCHS,
    word_vectors: Location | None = None,
    masks: Location | None = None,
    positive: str | None = None,
    **options: Any,
) -> Table:
    """Run what `only` allows and is not yet in the folder `out`, then write the whole table there."""
    layout, folder, skin = (LAYOUTS[one_of("The table", table, list(LAYOUTS))], Path(out), table.startswith("concepts"))
    if (seeds is not None and seeds < 1) or baseline_epochs < 0:
        raise UsageError("--seeds must be 1 or more, and --baseline-epochs 0 or more.")
    grids = ["x".join(map(str, checked_size("--sizes", size))) for size in listed(sizes)]
    words = Path(word_vectors).absolute() if word_vectors else None
    plan = Plan(
        seeds or (3 if skin else 1),
        listed(backbones),
        grids,
        three_numbers("--epochs", epochs, "100,30,10"),
        baseline_epochs,
        words,
    )
    cells = list(layout.cells(plan))
    wanted = _chosen(cells, only or {})
    check_writable(folder)
    reading = take_reading(options)
    cohorts = _skin_sets(Path(data), reading, masks) if skin else {"scans": read_data(Path(data), reading)}
    with running(options) as runner:
        store = _Store(folder / "runs")
        for name, cohort in cohorts.items():
            store.admit(name, cohort, positive, runner)
        pending = [run for run in _runs_of(wanted) if run.data in cohorts and store.result(run) is None]
        # Runs on the same images go together, while their features are in the cache.
        pending.sort(key=lambda run: (getattr(run, "backbone", ""), getattr(run, "input", "")))
        work = partial(_attempt, store.cohorts, runner.alone() if runner.remote else runner)
        reasons = {}
        for run, result in zip(pending, runner.in_turn().map(work, pending, "Runs"), strict=True):
            if isinstance(result, str):
                reasons[run] = result
            else:
                store.keep(run, result)
    for reason in dict.fromkeys(reasons.values()):
        log.warning(f"Some cells were not run. {reason}")
    rows = tuple(_row(cell, store, reasons) for cell in cells)
    columns = (*cells[0].place, "ours", "deviation", "paper", "seeds", "schedule", "status")
    result_table = Table(layout.title, columns, rows, " ".join([layout.note, *_best_gammas(table, rows)]))
    write_text(folder / f"{table}.csv", to_csv(result_table))
    write_text(folder / f"{table}.html", summary_page("A paper's table, reproduced", tables=[result_table]))
    return result_table


def _runs_of(cells: Sequence[GridCell]) -> list[Run]:
    return list(dict.fromkeys(run for cell in cells for runs in cell.runs for run in runs))


def _chosen(cells: list[GridCell], only: Mapping[str, str | Sequence[str]]) -> list[GridCell]:
    wanted = cells
    for key, values in only.items():
        known = list(dict.fromkeys(cell.place[one_of("--only's key", key, list(cell.place))] for cell in cells))
        allowed = [one_of(f"--only {key}", value, known) for value in listed(values)]
        wanted = [cell for cell in wanted if cell.place[key] in allowed]
    return wanted


def _skin_sets(folder: Path, reading: ReadOptions, masks: Location | None) -> dict[str, Cohort]:
    require_extra("concepts", "The concept paper")
    found = find_skin_sets(folder, reading) if folder.is_dir() else {}
    if not found:
        raise InputError(f"{folder}: it is neither PH2 nor Derm7pt. Give one, or a folder that holds both.")
    if (both := read_union(folder, reading)) is not None:
        found["both"] = both
    for name, cohort in found.items() if masks else ():
        drawn = (
            replace(case, mask=case.mask or Path(masks or "").absolute() / f"{case.id}.png") for case in cohort.cases
        )
        found[name] = replace(cohort, cases=tuple(drawn))
    return {name: finished(cohort, reading).for_preset("paper") for name, cohort in found.items()}


def _attempt(cohorts: Mapping[str, Cohort], runner: Runner, run: Run) -> Result | str:
    try:
        return run.execute(cohorts[run.data], runner)
    except PellucidError as error:
        return str(error)


class _Store:
    """Finished runs, one file each, named by their settings and by the content of their data."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._contents: dict[str, str] = {}
        self.cohorts: dict[str, Cohort] = {}

    def admit(self, name: str, cohort: Cohort, positive: str | None, runner: Runner) -> None:
        checked = check_cohort(cohort, runner, with_concepts=bool(cohort.concepts))
        refuse(checked.problems)
        self.cohorts[name] = replace(checked.cohort, classes=order_classes(cohort.classes, positive))
        facts = [
            (checked.seen[row].content, checked.seen[row].region, case.label, case.patient, case.split, case.concepts)
            for row, case in enumerate(checked.cohort.cases)
        ]
        self._contents[name] = hashlib.sha256(f"{facts} {self.cohorts[name].classes}".encode()).hexdigest()

    def result(self, run: Run) -> Result | None:
        kept = run.data in self.cohorts and self._path(run).is_file()
        return json.loads(self._path(run).read_bytes()) if kept else None

    def keep(self, run: Run, result: Result) -> None:
        write_text(self._path(run), to_json(result))

    def _path(self, run: Run) -> Path:
        name = hashlib.sha256(f"{__version__} {run} {self._contents[run.data]}".encode()).hexdigest()
        return self._folder / f"{name[:24]}.json"


def _row(cell: GridCell, store: _Store, reasons: Mapping[Run, str]) -> tuple[Cell, ...]:
    by_seed = [[result for run in runs if (result := store.result(run)) is not None] for runs in cell.runs]
    done = [results for results, runs in zip(by_seed, cell.runs, strict=True) if len(results) == len(runs)]
    figures = [figure for results in done if (figure := cell.read(results)) is not None]
    first = cell.runs[0][0]
    if not done:
        why = [reasons[run] for run in _runs_of([cell]) if run in reasons] + ["The data is absent."] * (
            first.data not in store.cohorts
        )
        return (*cell.place.values(), None, None, cell.paper, 0, "", ": ".join(["not run", *why[:1]]))
    mean, deviation = (
        float(np.mean(figures)) if figures else None,
        float(np.std(figures)) if len(figures) > 1 else None,
    )
    return (
        *cell.place.values(),
        mean,
        deviation,
        cell.paper,
        len(done),
        first.schedule,
        "run" if figures else "run, but not defined",
    )


def _best_gammas(table: str, rows: Sequence[tuple[Any, ...]]) -> Iterator[str]:
    scored = [row for row in rows if table == "concepts-gamma" and row[3] is not None]
    for pair in dict.fromkeys(row[:2] for row in scored):
        best = max((row for row in scored if row[:2] == pair), key=lambda row: row[3])
        yield f"Best for {pair[0]} on {pair[1]}: {best[2]}."
