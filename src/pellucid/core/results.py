"""What evaluations and audits find, as reports need it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.core.explanation import Explanation
from pellucid.core.tables import Table

FEWEST_TO_TELL = 10
"""An audit gives no verdict on fewer cases."""


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval; None where the data cannot give it."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "not defined"
        return f"{self.value:.3f}" + ("" if self.low is None else f" ({self.low:.3f} to {self.high:.3f})")


@dataclass(frozen=True, eq=False)
class Evaluation:
    classes: tuple[str, ...]
    cases: tuple[Case, ...]
    explanations: tuple[Explanation, ...]  # one a case, without pictures
    metrics: Mapping[str, Estimate]
    confusion: np.ndarray  # true class by predicted class
    roc_curves: Mapping[str, np.ndarray]  # by class: rows of (false positive rate, sensitivity)
    calibration_curve: np.ndarray  # rows of (mean probability, observed share)
    decision_curves: Mapping[str, np.ndarray]  # by class: rows of (threshold, net benefit, that of acting on all)
    subgroups: Mapping[str, Sequence[str]]  # by column: each case's group
    tables: tuple[Table, ...] = ()
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()


@dataclass(frozen=True)
class Finding:
    """One test of an audit. `concern` is None where the data did not allow the test."""

    name: str
    title: str
    meaning: str
    concern: bool | None
    figures: Mapping[str, float | list[float] | None] = field(default_factory=dict)
    table: Table | None = None


def too_few(
    name: str, title: str, count: int, figures: Mapping[str, float | list[float] | None], table: Table | None = None
) -> Finding:
    meaning = f"{count} case(s) could be tested, which is too few to tell: a verdict needs {FEWEST_TO_TELL}."
    return Finding(name, title, meaning, None, figures, table)
