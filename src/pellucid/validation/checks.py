"""Reading every case of a data set, and listing all that is wrong with it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pellucid.core.cases import Cohort, Failure, Split
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount, mark_in_words
from pellucid.runtime.runner import Runner
from pellucid.validation.identity import Identities
from pellucid.validation.inspection import Inspected, Inspection, inspect_cases, readable
from pellucid.validation.problems import copies_in_validation, label_problems, learning_problems, split_problems
from pellucid.validation.shortcuts import telling_auc

if TYPE_CHECKING:
    from pandas import DataFrame

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Checked:
    cohort: Cohort  # with one patient for all cases that belong together
    seen: Inspected
    identities: Identities
    problems: tuple[str, ...]
    warnings: tuple[str, ...]
    anatomy: str = ""
    notes: tuple[str, ...] = ()

    @property
    def tables(self) -> list[Table]:
        return [_class_table(self.cohort), *_concept_tables(self.cohort), _spread_table(list(self.seen.values()))]

    def to_frame(self) -> DataFrame:
        """A row for each problem and warning."""
        rows = [*(("problem", text) for text in self.problems), *(("warning", text) for text in self.warnings)]
        return Table("", ("kind", "text"), tuple(rows)).to_frame()


def check_cohort(cohort: Cohort, runner: Runner, with_concepts: bool) -> Checked:
    results = inspect_cases(cohort.cases, runner)
    seen = readable(results)
    identities = Identities.of(cohort, seen)
    problems = (
        *(result.reason for result in results if isinstance(result, Failure)),
        *label_problems(cohort, seen, identities),
        *learning_problems(cohort, seen, with_concepts),
        *split_problems(cohort, identities),
    )
    joined, moved = copies_in_validation(identities.joined(cohort))
    warnings = [*_bookkeeping(cohort, seen, identities), *_shortcuts(joined, seen)]
    if moved and not problems:
        warnings.append(f"{moved} training case(s) go with a validation case's image, and count as validation cases.")
    return Checked(joined, seen, identities, problems, tuple(warnings))


def _bookkeeping(cohort: Cohort, seen: Inspected, identities: Identities) -> Iterator[str]:
    for name in cohort.image_names:
        if lacking := len(cohort) - len(cohort.rows_with(name)):
            yield f"{lacking} case(s) lack the image '{name}', whose evidence is then a blank."
    if copies := len(seen) - len({(identities.images[row], item.region) for row, item in seen.items()}):
        yield f"{copies} case(s) repeat another's image. Folds keep the copies together."
    if 0 < (blank := identities.patient_keys.count(())) < len(identities.patient_keys):
        yield f"{blank} case(s) have no patient, and each is taken for a different person."
    # Notes that differ only in a number, such as a count of slices, are of one kind.
    kinds = defaultdict(list)
    for note in (note for item in seen.values() for note in item.notes):
        kinds[re.sub(r"[0-9.]+", "", note)].append(note)
    for notes in sorted(kinds.values(), key=len, reverse=True)[:5]:
        which = "a note like this one" if len(set(notes)) > 1 else "this note"
        yield f'{len(notes)} of the {len(seen)} cases have {which}: "{notes[0]}"'


def _shortcuts(cohort: Cohort, seen: Inspected) -> Iterator[str]:
    rows = [row for row in seen if cohort.cases[row].label is not None]
    known = cohort.take(rows)
    items = [seen[row] for row in rows]
    if len({case.label for case in known.cases}) < 2 or len(set(known.groups)) < _FOLDS:
        return
    from sklearn.model_selection import GroupKFold

    folds = list(GroupKFold(_FOLDS, shuffle=True, random_state=0).split(rows, groups=known.groups))
    traits: dict[str, Sequence[str | float]] = {
        "scanner": [item.acquisition.get("scanner", "") for item in items],
        "reconstruction kernel": [item.acquisition.get("kernel", "") for item in items],
        "image size": [math.prod(item.shape) for item in items],
        "slice spacing": [round(item.spacing[0], 2) if item.spacing else 0.0 for item in items],
    }
    for name, values in traits.items():
        if found := telling_auc(values, known.targets, folds):
            yield f"The {name} alone predicts the label (AUC {found:.2f}). A model may learn that, and not the disease."


def _class_table(cohort: Cohort) -> Table:
    splits = [split for split in Split if cohort.where(split).cases]
    rows: list[tuple[Cell, ...]] = []
    for name in cohort.classes:
        cases = [case for case in cohort.cases if case.label == name]
        by_split = (sum(case.split is split for case in cases) for split in splits)
        rows.append((name, len(cases), len({case.patient for case in cases}), *by_split))
    return Table("Classes", ("Class", "Cases", "Patients", *(split.capitalize() for split in splits)), tuple(rows))


def _concept_tables(cohort: Cohort) -> Iterator[Table]:
    plain: list[tuple[Cell, ...]] = []
    scaled: list[tuple[Cell, ...]] = []
    for name in cohort.concepts:
        counts = Counter(case.concepts.get(name) for case in cohort.cases)
        unknown = counts.pop(None, 0)
        if (scale := cohort.scales.get(name)) is None:
            plain.append((name, counts[True], counts[False], unknown))
        else:
            levels = ", ".join(f"{level} ({counts[level]})" for level in scale.levels)
            span = levels or f"{mark_in_words(scale.low)} to {mark_in_words(scale.high)}"
            scaled.append((name, span, counts.total(), unknown))
    if plain:
        yield Table("Concepts", ("Concept", "Present", "Absent", "Unknown"), tuple(plain))
    if scaled:
        yield Table("Concepts with grades or levels", ("Concept", "Scale", "Rated", "Unknown"), tuple(scaled))


def _spread_table(items: Sequence[Inspection]) -> Table:
    measures: dict[str, Sequence[float]] = {
        **{name: [item.shape[axis] for item in items] for axis, name in enumerate(("Slices", "Rows", "Columns"))},
        "Slice spacing, mm": [item.spacing[0] for item in items if item.spacing],
        "Pixel spacing, mm": [item.spacing[1] for item in items if item.spacing],
    }
    rows = tuple((name, *map(amount, np.quantile(values, [0, 0.5, 1]))) for name, values in measures.items() if values)
    kinds = ", ".join(f"{count} {kind}(s)" for kind, count in Counter(item.kind for item in items).items())
    return Table("Sizes and spacings", ("Measure", "Least", "Median", "Greatest"), rows, kinds)
