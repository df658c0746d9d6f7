"""Results by the values of a sheet's column."""

from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import folded
from pellucid.core.numbers import column_numbers, holds_numbers, is_missing
from pellucid.core.tables import Cell, Table
from pellucid.reading.cell_values import DASHES, has_pluses

# A smaller group's value could name a person.
FEWEST_IN_GROUP = 5
_MOST_VALUES = 12
_BLANK = "(blank)"


def subgroups(column: str, cohort: Cohort) -> dict[str, np.ndarray]:
    """The rows of each group that is large enough to show. Many numbers are cut at their quartiles."""
    texts = [case.columns.get(column, "") for case in cohort.cases]
    if len(set(texts)) > _MOST_VALUES and holds_numbers(texts):
        names = _quartile_names(column_numbers(column, texts))
    else:
        spellings: dict[str, str] = {}
        signs = has_pluses(texts)
        names = [
            _BLANK if is_missing(text) and not (signs and text in DASHES) else spellings.setdefault(folded(text), text)
            for text in texts
        ]
    groups: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        groups.setdefault(name, []).append(row)
    people = cohort.groups
    shown = (name for name, rows in groups.items() if len(set(people[rows])) >= FEWEST_IN_GROUP)
    return {name: np.array(groups[name]) for name in sorted(shown, key=lambda name: (name == _BLANK, name))}


def group_names(column: str, cohort: Cohort) -> list[str]:
    """Each case's group, or nothing where that is too small to show."""
    by_row = {row: name for name, rows in subgroups(column, cohort).items() for row in rows.tolist()}
    return [by_row.get(row, "") for row in range(len(cohort))]


def _quartile_names(numbers: np.ndarray) -> list[str]:
    cuts = np.unique(np.nanquantile(numbers, [0.25, 0.5, 0.75])).tolist()
    names = [f"up to {cuts[0]:g}"] + [f"above {low:g}, up to {high:g}" for low, high in pairwise(cuts)]
    names = [f"Q{at}: {name}" for at, name in enumerate([*names, f"above {cuts[-1]:g}"], start=1)]
    return [_BLANK if np.isnan(number) else names[np.searchsorted(cuts, number)] for number in numbers]


def subgroup_table(column: str, cohort: Cohort, figures: Callable[[np.ndarray], Mapping[str, Cell]]) -> Table:
    """`figures` gives those of some rows, by heading."""
    groups = subgroups(column, cohort)
    headings = figures(np.arange(len(cohort)))
    rows = tuple((name, *figures(members).values()) for name, members in groups.items())
    note = "Intervals are 95%."
    if hidden := len(cohort) - sum(map(len, groups.values())):
        note += f" {hidden} case(s) lie in groups of under {FEWEST_IN_GROUP} patients, which are not shown."
    return Table(f"By {column}", (column, *headings), rows, note)
