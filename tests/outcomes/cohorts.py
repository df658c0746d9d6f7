"""Synthetic cohorts for every outcome."""

from pathlib import Path

import numpy as np

from pellucid.core.cases import Case, Cohort
from tests.recipes import read_rows, with_columns

OPTIONS = {
    "class": {},
    "grade": {"outcome": "grade", "columns": {"label": "stage"}},
    "number": {"outcome": "number", "columns": {"label": "burden"}},
    "survival": {"outcome": "survival", "horizons": (200, 400)},
}


def reading(outcome):
    return {name: value for name, value in OPTIONS[outcome].items() if name == "columns"}


def cohort_of(label=None, **columns):
    """With no files."""
    count = len(next(iter(columns.values()), label))
    cases = (
        Case.of_file(
            str(row),
            Path(),
            label=None if label is None else str(label[row]),
            columns={name: str(values[row]) for name, values in columns.items()},
        )
        for row in range(count)
    )
    return Cohort(tuple(cases), () if label is None else tuple(sorted(set(map(str, label)))))


def with_outcomes(sheet, severity):
    """With a grade, a number, a time, an event and an age, which each follow a row's severity, from 0 to 1."""
    rows = read_rows(sheet)
    random = np.random.default_rng(0)
    level = np.array([severity(row) for row in rows]) + random.normal(0, 0.12, len(rows))
    stages = np.digitize(level, np.quantile(level, [0.3, 0.7]))
    return with_columns(
        sheet,
        "outcomes.csv",
        stage=lambda number, row: ("mild", "moderate", "severe")[stages[number]],
        burden=lambda number, row: f"{30 + 40 * level[number]:.1f}%",
        time=lambda number, row: round(700 * np.exp(-2 * level[number]) * random.uniform(0.8, 1.2)),
        event=lambda number, row: int(number % 5 != 0),
        age=lambda number, row: round(55 + 15 * level[number] + random.normal(0, 5)),
    )
