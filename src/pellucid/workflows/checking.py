"""Reading every case of a data set, and listing all that is wrong with it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pellucid.core.cases import Cohort, Failure, Split
from pellucid.core.errors import InputError
from pellucid.core.runner import Runner
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount
from pellucid.evaluation.shortcuts import telling_auc
from pellucid.evaluation.splits import grouped_folds
from pellucid.workflows.inspection import Inspection, inspect_cases
from pellucid.workflows.options import Data, take_data
from pellucid.workflows.problems import Seen, label_problems, learning_problems, split_problems, with_copies_joined
from pellucid.workflows.running import running

_NAMES_A_PATIENT = re.compile(r"(patients?|subject|participant|pat|pt)[-_ .]?(id|no|number|code|name)?")


@dataclass(frozen=True, eq=False)
class Checked:
    cohort: Cohort
    seen: Seen
    problems: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def tables(self) -> list[Table]:
        concepts = [_concept_table(self.cohort)] if self.cohort.concepts else []
        return [_class_table(self.cohort), *concepts, _spread_table(list(self.seen.values()))]


def check(data: Data, **options: Any) -> Checked:
    """Read every case. `problems` would stop training; `warnings` would not."""
    cohort = take_data(data, options)
    with running(options) as runner:
        return check_cohort(cohort, runner, with_concepts=bool(cohort.concepts))


def check_cohort(cohort: Cohort, runner: Runner, with_concepts: bool) -> Checked:
    outcomes = inspect_cases(cohort.cases, runner)
    seen = readable(outcomes)
    problems = (
        *(outcome.reason for outcome in outcomes if isinstance(outcome, Failure)),
        *label_problems(cohort, seen),
        *learning_problems(cohort, seen, with_concepts),
        *split_problems(cohort, seen),
    )
    joined = with_copies_joined(cohort, seen)
    return Checked(joined, seen, problems, (*_bookkeeping(cohort, seen), *_shortcuts(joined, seen)))


def readable(outcomes: Sequence[Inspection | Failure]) -> Seen:
    return {row: outcome for row, outcome in enumerate(outcomes) if isinstance(outcome, Inspection)}


def refuse(problems: Sequence[str]) -> None:
    if problems:
        count = f"{len(problems)} problem{'s' * (len(problems) > 1)}"
        raise InputError("\n".join([f"The data has {count}:", *(f"- {problem}" for problem in problems)]))


def _bookkeeping(cohort: Cohort, seen: Seen) -> Iterator[str]:
    if copies := len(seen) - len({(item.content, item.region) for item in seen.values()}):
        yield f"{copies} case(s) repeat another's image. Folds keep the copies together."
    if 0 < (blank := sum(case.patient is None for case in cohort.cases)) < len(cohort):
        yield f"{blank} case(s) have no patient, and each is taken for a different person."
    columns = dict.fromkeys(column for case in cohort.cases for column in case.columns)
    for column in filter(_NAMES_A_PATIENT.fullmatch, columns) if blank == len(cohort) else ():
        yield f"The column '{column}' does not keep patients together. If it should: --column 'patient={column}'."
    for note, count in Counter(note for item in seen.values() for note in item.notes).most_common(5):
        yield f"{count} case(s): {note}"


def _shortcuts(cohort: Cohort, seen: Seen) -> Iterator[str]:
    rows = [row for row in seen if cohort.cases[row].label is not None]
    known, items = cohort.take(rows), [seen[row] for row in rows]
    try:
        folds = grouped_folds(known, 5, seed=0) if len(known.classes) > 1 else []
    except InputError:
        return  # too few patients to tell, which training reports
    traits: dict[str, Sequence[str | float]] = {
        "scanner": [item.acquisition.get("scanner", "") for item in items],
        "reconstruction kernel": [item.acquisition.get("kernel", "") for item in items],
        "image size": [math.prod(item.shape) for item in items],
        "slice spacing": [round(item.spacing[0], 2) if item.spacing else 0.0 for item in items],
    }
    for name, values in traits.items():
        if folds and (found := telling_auc(values, known.targets, folds)):
            yield f"The {name} alone predicts the label (AUC {found:.2f}). A model may learn that, and not the disease."


def _class_table(cohort: Cohort) -> Table:
    splits = [split for split in Split if cohort.where(split).cases]
    rows: list[tuple[Cell, ...]] = []
    for name in cohort.classes:
        cases = [case for case in cohort.cases if case.label == name]
        by_split = (sum(case.split is split for case in cases) for split in splits)
        rows.append((name, len(cases), len({case.patient for case in cases}), *by_split))
    return Table("Classes", ("Class", "Cases", "Patients", *(split.capitalize() for split in splits)), tuple(rows))


def _concept_table(cohort: Cohort) -> Table:
    rows: tuple[tuple[Cell, ...], ...] = tuple(
        (name, *(sum(case.concepts.get(name) is state for case in cohort.cases) for state in (True, False, None)))
        for name in cohort.concepts
    )
    return Table("Concepts", ("Concept", "Present", "Absent", "Unknown"), rows)


def _spread_table(items: Sequence[Inspection]) -> Table:
    measures: dict[str, Sequence[float]] = {
        **{name: [item.shape[axis] for item in items] for axis, name in enumerate(("Slices", "Rows", "Columns"))},
        "Slice spacing, mm": [item.spacing[0] for item in items if item.spacing],
        "Pixel spacing, mm": [item.spacing[1] for item in items if item.spacing],
    }
    rows = tuple((name, *map(amount, np.quantile(values, [0, 0.5, 1]))) for name, values in measures.items() if values)
    kinds = ", ".join(f"{count} {kind}(s)" for kind, count in Counter(item.kind for item in items).items())
    return Table("Sizes and spacings", ("Measure", "Least", "Median", "Greatest"), rows, kinds)
