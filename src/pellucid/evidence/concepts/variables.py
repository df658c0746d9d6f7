"""A cohort's concepts as variables, and how well each was read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import column_slices
from pellucid.core.variables import Kind, Variable
from pellucid.validation.metrics import auc, cell, known_mean, spearman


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
    """Both arrays are (case, column)."""
    rated = []
    for variable, columns in zip(variables, column_slices(variables), strict=True):
        agreement = spearman if variable.kind is Kind.GRADE else auc
        figures = [agreement(*pair) for pair in zip(truth[:, columns].T, held_out[:, columns].T, strict=True)]
        rated.append(replace(variable, reliability=cell(known_mean(figures))))
    return tuple(rated)
