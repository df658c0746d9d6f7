"""Concepts of any scale as columns of numbers from 0 to 1, and back."""

from collections.abc import Sequence

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import find_concept, find_name
from pellucid.core.concepts import degree
from pellucid.core.variables import Kind, Mark, Variable


def column_slices(variables: Sequence[Variable]) -> list[slice]:
    """Where each variable lies in a row of values."""
    ends = np.cumsum([variable.width for variable in variables], dtype=int).tolist()
    return [slice(end - variable.width, end) for variable, end in zip(variables, ends, strict=True)]


def true_marks(variable: Variable, cohort: Cohort) -> list[Mark | None]:
    """What the sheet says of a concept in each case; None where it says nothing, or nothing on the concept's scale."""
    column = find_concept(variable.name, cohort.concepts)
    return [_on_scale(variable, case.concepts.get(column or "")) for case in cohort.cases]


def _on_scale(variable: Variable, mark: Mark | None) -> Mark | None:
    if variable.kind is Kind.CATEGORY:
        if mark is False:  # a sheet that holds only "absent" was read as yes or no
            return next((level for level in variable.levels if degree(level) == 0), None)
        return find_name(mark, variable.levels) if isinstance(mark, str) else None
    if variable.kind is Kind.GRADE:
        return None if mark is None or isinstance(mark, str) else float(mark)
    return mark if isinstance(mark, bool) else None


def encoded(variables: Sequence[Variable], cohort: Cohort) -> np.ndarray:
    """(case, column) from 0 to 1, with NaN for unknown."""
    truth = np.full((len(cohort), sum(variable.width for variable in variables)), np.nan, np.float32)
    for variable, columns in zip(variables, column_slices(variables), strict=True):
        low, high = variable.ends if variable.kind is Kind.GRADE else (0, 1)
        for row, mark in enumerate(true_marks(variable, cohort)):
            if isinstance(mark, str):
                truth[row, columns] = [level == mark for level in variable.levels]
            elif mark is not None:
                truth[row, columns] = (mark - low) / (high - low)
    return truth


def decoded(variables: Sequence[Variable], shares: np.ndarray) -> np.ndarray:
    """What a head reads: a grade on its raters' scale, and levels as probabilities that sum to 1."""
    values = np.clip(shares.astype(float), 0, 1)
    for variable, columns in zip(variables, column_slices(variables), strict=True):
        if variable.kind is Kind.GRADE:
            values[..., columns] = variable.ends[0] + values[..., columns] * (variable.ends[1] - variable.ends[0])
        elif variable.kind is Kind.CATEGORY:
            values[..., columns] += 1e-9
            values[..., columns] /= values[..., columns].sum(axis=-1, keepdims=True)
    return values
