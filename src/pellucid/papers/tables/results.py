"""Keeping each finished run, and setting a table's figures beside the paper's."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import order_classes
from pellucid.core.tables import Cell
from pellucid.core.version import __version__
from pellucid.papers.tables.layouts import GridCell
from pellucid.papers.tables.runs import Result, Run
from pellucid.report.data import to_json
from pellucid.runtime.runner import Runner
from pellucid.validation.checks import check_cohort
from pellucid.validation.problems import refuse
from pellucid.writing.ownership import Outputs


def runs_of(cells: Sequence[GridCell]) -> list[Run]:
    return list(dict.fromkeys(run for cell in cells for runs in cell.runs for run in runs))


class RunStore:
    """Finished runs, one file each, named by their settings and by the content of their data."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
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
        if run.data in self.cohorts and (path := self._outputs.folder / self._name(run)).is_file():
            return dict(json.loads(path.read_bytes()))
        return None

    def keep(self, run: Run, result: Result) -> None:
        with self._outputs:
            self._outputs.write(self._name(run), to_json(result))

    def _name(self, run: Run) -> str:
        name = hashlib.sha256(f"{__version__} {run} {self._contents[run.data]}".encode()).hexdigest()
        return f"runs/{name[:24]}.json"


def table_row(cell: GridCell, store: RunStore, reasons: Mapping[Run, str]) -> tuple[Cell, ...]:
    by_seed = [[result for run in runs if (result := store.result(run)) is not None] for runs in cell.runs]
    done = [results for results, runs in zip(by_seed, cell.runs, strict=True) if len(results) == len(runs)]
    figures = [figure for results in done if (figure := cell.read(results)) is not None]
    first = cell.runs[0][0]
    if not done:
        why = [reasons[run] for run in runs_of([cell]) if run in reasons]
        if first.data not in store.cohorts:
            why.append("The data is absent.")
        return (*cell.place.values(), None, None, cell.paper, 0, "", ": ".join(["not run", *why[:1]]))
    mean = float(np.mean(figures)) if figures else None
    deviation = float(np.std(figures)) if len(figures) > 1 else None
    return (
        *cell.place.values(),
        mean,
        deviation,
        cell.paper,
        len(done),
        first.schedule,
        "run" if figures else "run, but not defined",
    )


def best_gammas(table: str, rows: Sequence[tuple[Any, ...]]) -> Iterator[str]:
    scored = [row for row in rows if table == "concepts-gamma" and row[3] is not None]
    for pair in dict.fromkeys(row[:2] for row in scored):
        best = max((row for row in scored if row[:2] == pair), key=lambda row: row[3])
        yield f"Best for {pair[0]} on {pair[1]}: {best[2]}."
