"""A cohort's concepts as variables, and how well each was read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import column_slices
from pellucid.core.variables import CallRecord, Kind, Variable
from pellucid.validation.metrics import auc, cell, known_mean, spearman

_LEAST_AUC = 0.65
_LEAST_RHO = 0.25


def concept_variables(cohort: Cohort, region: str) -> tuple[Variable, ...]:
    variables = []
    for name in cohort.concepts:
        variable = Variable(name, "concepts", Kind.YES_NO, region=region, rated=True, always_listed=True)
        if (scale := cohort.scales.get(name)) is not None and scale.levels:
            variable = replace(variable, kind=Kind.CATEGORY, levels=tuple(scale.levels))
        elif scale is not None:
            variable = replace(variable, kind=Kind.GRADE, ends=(float(scale.low), float(scale.high)))
        variables.append(variable)
    return tuple(variables)


def graded_columns(variables: Sequence[Variable]) -> np.ndarray:
    return np.repeat(
        [variable.kind is Kind.GRADE for variable in variables], [variable.width for variable in variables]
    )


def with_reliability(variables: Sequence[Variable], truth: np.ndarray, held_out: np.ndarray) -> tuple[Variable, ...]:
    """Both arrays are (case, column), from 0 to 1."""
    rated = []
    for variable, columns in zip(variables, column_slices(variables), strict=True):
        agreement = spearman if variable.kind is Kind.GRADE else auc
        known = ~np.isnan(truth[:, columns.start])
        true = truth[known, columns]
        read = held_out[known, columns]
        figure = known_mean([agreement(*pair) for pair in zip(true.T, read.T, strict=True)])
        variable = replace(variable, reliability=cell(figure), calls=_calls(variable, true, read))
        rated.append(variable if _is_readable(variable) else replace(variable, priority=0))
    return tuple(rated)


def _is_readable(variable: Variable) -> bool:
    """Its readings follow the truth, and "present" is not clearly wrong more often than right."""
    from scipy.stats import binom

    least = _LEAST_RHO if variable.kind is Kind.GRADE else _LEAST_AUC
    if variable.reliability is not None and variable.reliability < least:
        return False
    present = variable.calls[-1]
    return variable.kind is not Kind.YES_NO or bool(binom.cdf(present.right, present.made, 0.5) > 0.05)


def _calls(variable: Variable, truth: np.ndarray, read: np.ndarray) -> tuple[CallRecord, ...]:
    if variable.kind is Kind.GRADE:
        near = np.abs(truth - read) * (variable.ends[1] - variable.ends[0]) <= 1
        return (CallRecord(int(near.sum()), len(near), len(near)),)
    true, said = (part.argmax(axis=1) if variable.levels else part[:, 0] >= 0.5 for part in (truth, read))
    return tuple(
        CallRecord(*(int(np.sum(rows)) for rows in ((true == call) & (said == call), said == call, true == call)))
        for call in range(max(variable.width, 2))
    )


def with_mean_ends(variables: Sequence[Variable], values: np.ndarray, truth: np.ndarray) -> tuple[Variable, ...]:
    """An unbounded value has no ends, so a correction sets it to the mean of the cases so labelled."""
    ended = []
    for variable, own, labels in zip(variables, values.T, truth.T, strict=True):
        absent, present = np.nan_to_num([known_mean(own[labels == side]) for side in (0, 1)]).tolist()
        ended.append(replace(variable, ends=(absent, max(present, absent))))
    return tuple(ended)
