"""Each variable's odds or hazard ratio per natural unit, with an interval that allows for its having been chosen."""

import math
from collections.abc import Sequence

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.decision import Rule
from pellucid.core.tables import Cell, Table
from pellucid.core.variables import Kind, Variable
from pellucid.core.wording import amount, span
from pellucid.model.explainer import Explainer
from pellucid.model.fitting import ValueTable
from pellucid.model.heads import Head, LinearHead
from pellucid.outcomes.outcome import Outcome
from pellucid.validation.intervals import TAIL

_GROUPS = 30
_LIGHT_PENALTY = 0.01  # so that a fit ends where a variable parts the labels wholly
_LARGEST_LOG = math.log(1e6)


def weight_intervals(head: Head, table: ValueTable, cohort: Cohort) -> np.ndarray | None:
    """(head's column, side after the first, 3): each weight as it is without shrinkage, and its interval's ends.

    The error is the jackknife's, over groups of patients. Bonferroni's correction for every column that could have
    been chosen makes the intervals hold together, whichever were.
    """
    from scipy.stats import t

    assert isinstance(head, LinearHead)
    standard = head.scaling.apply(table.values[:, head.columns])
    standard -= standard.mean(axis=0)
    standard[:, [at for at, first in enumerate(_references(head, table.owners)) if at == first]] = 0

    def fitted(rows: np.ndarray) -> np.ndarray:
        weights, _ = table.outcome.fit_linear(standard[rows], table.targets[rows], _LIGHT_PENALTY, follow_trends=False)
        return weights[:, 1:] - weights[:, :1]

    # Dealt out stratum by stratum, so that no group holds all the patients of one.
    patients = cohort.groups
    first_rows = np.unique(patients, return_index=True)[1]
    groups = (cohort.targets[first_rows].argsort(kind="stable").argsort() % _GROUPS)[patients]
    kept = [groups != group for group in range(groups.max() + 1)]
    if not len(head.columns) or any(len(set(cohort.targets[rows])) < len(cohort.classes) for rows in kept):
        return None
    errors = np.std([fitted(rows) for rows in kept], axis=0) * np.sqrt(len(kept) - 1)
    offered = sum(owner.priority > 0 for owner in table.owners)
    margins = t.isf(TAIL / offered, len(kept) - 1) * errors
    return fitted(np.ones(len(cohort), bool))[..., None] + margins[..., None] * [0, -1, 1]


def _references(head: LinearHead, owners: Sequence[Variable]) -> list[int | None]:
    """By the head's column: where it reads every level of a category, the place of the level to compare with."""
    read = [owners[column] for column in head.columns]
    return [read.index(item) if item.width > 1 and read.count(item) == item.width else None for item in read]


def ratio_table(explainer: Explainer, outcome: Outcome, intervals: np.ndarray | None) -> Table:
    rule = explainer.rule
    head = explainer.head
    name = outcome.ratio_name or "Difference"
    title = f"{name}s"
    if not isinstance(head, LinearHead):
        return Table(title, (), (), "A tree has none. Train with --head linear.")
    records: list[dict[str, Cell]] = []
    for at, first in enumerate(_references(head, explainer.owners)):
        if at == first:
            continue
        variable = explainer.owners[head.columns[at]]
        step, per = _natural_step(variable, head, at)
        if level := explainer.level_at(head.columns[at]):
            others = "the levels not listed" if first is None else explainer.level_at(head.columns[first])
            per = f"{level}, against {others}"
        slopes = head.weights / head.deviation[:, None]
        own = slopes[at] - (0 if first is None else slopes[first])
        for side in range(1, len(rule.sides)):
            record: dict[str, Cell] = {"Evidence": variable.title, "Per": per, **_sides(rule, side)}
            record[f"{name} in the model"] = _shown((own[side] - own[0]) * step, outcome)
            if intervals is not None:
                ends = [_shown(value * step / head.deviation[at], outcome) for value in intervals[at, side - 1]]
                record |= dict(zip(("Without shrinkage", "Low", "High"), ends, strict=True))
            records.append(record)
    note = "Each holds the other variables fixed. The model's own is shrunk, so that it predicts better. " + (
        "Intervals are measured only when a head that chooses its variables is trained, on enough patients."
        if intervals is None
        else "The 95% intervals are the jackknife's over groups of patients, widened by Bonferroni's correction for "
        "every variable that could have been chosen. A blank is too large to estimate."
    )
    return Table.of(title, records, note)


def _sides(rule: Rule, side: int) -> dict[str, Cell]:
    return {"For": f"{rule.sides[side]}, against {rule.sides[0]}"} if len(rule.sides) > 2 else {}


def _natural_step(variable: Variable, head: LinearHead, at: int) -> tuple[float, str]:
    """A step in what the head reads, and its name."""
    if variable.kind is Kind.YES_NO:
        return variable.ends[1] - variable.ends[0], "present, against absent"
    if variable.kind is not Kind.QUANTITY:
        return 1.0, f"1 point, on a scale of {span(*variable.ends)}"
    if head.logged[at]:
        return math.log(2), f"doubling of (value + {amount(1, variable.unit)})"
    step = 10.0 ** round(math.log10(head.deviation[at]))
    return step, amount(step, variable.unit)


def _shown(weight: float, outcome: Outcome) -> float | None:
    if not outcome.ratio_name:
        return float(weight)
    return math.exp(weight) if weight < _LARGEST_LOG else None
