"""What evaluations and audits find, as reports need it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.core.decision import Rule
from pellucid.core.explanation import Explanation
from pellucid.core.tables import Table

if TYPE_CHECKING:
    from pandas import DataFrame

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
class SurvivalCurve:
    steps: np.ndarray  # Kaplan and Meier's: rows of (time, share with no event yet)
    times: np.ndarray  # each case's
    events: np.ndarray


@dataclass(frozen=True, eq=False)
class Evaluation:
    """An outcome fills in the curves that it has."""

    classes: tuple[str, ...]
    cases: tuple[Case, ...]
    explanations: tuple[Explanation, ...]  # one a case, without pictures
    metrics: Mapping[str, Estimate]
    tables: tuple[Table, ...] = ()
    confusion: np.ndarray | None = None  # true class or grade, by the predicted one
    # By class: rows of (false positive rate, sensitivity).
    roc_curves: Mapping[str, np.ndarray] = field(default_factory=dict)
    # By what the probability is of: rows of (mean probability, observed share, cases).
    calibration_curves: Mapping[str, np.ndarray] = field(default_factory=dict)
    # By class: rows of (threshold, net benefit, that of acting on all).
    decision_curves: Mapping[str, np.ndarray] = field(default_factory=dict)
    agreement: np.ndarray | None = None  # for numbers: rows of (truth, estimate, low, high)
    survival_curves: Mapping[str, SurvivalCurve] = field(default_factory=dict)  # by risk group
    subgroups: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by column: each case's group
    notes: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()

    @property
    def rule(self) -> Rule:
        """That of the first case's model."""
        return self.explanations[0].rule

    def to_frame(self) -> DataFrame:
        """The metrics, a row each."""
        return Table.of("", ({"metric": name, **asdict(found)} for name, found in self.metrics.items())).to_frame()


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
