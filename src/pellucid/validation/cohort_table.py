"""Who is in a cohort, by class."""

from collections.abc import Iterator, Sequence

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import find_concept
from pellucid.core.numbers import column_numbers, holds_numbers
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount, span
from pellucid.reading.cell_values import has_pluses
from pellucid.validation.subgroups import FEWEST_IN_GROUP, subgroups


def cohort_table(cohort: Cohort, names: Sequence[str]) -> Table:
    """Of the sheet's columns, only those that the user has named."""
    targets = cohort.targets
    people = cohort.groups
    parts = [np.ones(len(cohort), bool), *(targets == at for at in range(len(cohort.classes)))]
    rows: list[tuple[Cell, ...]] = [
        ("Cases", *(str(part.sum()) for part in parts)),
        ("Patients", *(str(len(set(people[part]))) for part in parts)),
    ]
    known = cohort.further_columns
    for column in dict.fromkeys(filter(None, (find_concept(name, known) for name in names))):
        rows += _described(column, cohort, parts)
    note = (
        "Numbers are given as their median and quartiles. A case whose patient is unknown counts as a patient. Values "
        f"that fewer than {FEWEST_IN_GROUP} patients share are not shown."
    )
    return Table("The cohort", ("", "All", *cohort.classes), tuple(rows), note)


def _described(column: str, cohort: Cohort, parts: Sequence[np.ndarray]) -> Iterator[tuple[Cell, ...]]:
    texts = [case.columns.get(column, "") for case in cohort.cases]
    blank = np.array([not text for text in texts])
    if holds_numbers(texts) and not has_pluses(texts) and len(set(texts)) > FEWEST_IN_GROUP:
        numbers = column_numbers(column, texts)
        yield column, *(_quartiles(numbers[part & ~blank]) for part in parts)
    else:
        for name, members in subgroups(column, cohort).items():
            if not blank[members[0]]:
                yield f"{column}: {name}", *(_count(part[members].sum(), part) for part in parts)
    if blank.any():
        yield f"{column}: blank", *(_count(part[blank].sum(), part) for part in parts)


def _quartiles(numbers: np.ndarray) -> str:
    if len(numbers) < FEWEST_IN_GROUP:
        return "too few"
    low, middle, high = np.quantile(numbers, [0.25, 0.5, 0.75])
    return f"{amount(middle)} ({span(low, high)})"


def _count(count: int, part: np.ndarray) -> str:
    return f"{count} ({count / part.sum():.0%})" if part.any() else "0"
