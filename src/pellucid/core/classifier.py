"""The protocols that both methods and every baseline follow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import Explanation
from pellucid.core.runner import Runner
from pellucid.core.tables import Table


@dataclass(frozen=True, eq=False)
class ModelState:
    """All that a classifier needs in order to be rebuilt: plain JSON and named arrays."""

    method: str
    settings: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]


class Classifier(Protocol):
    """A fitted model. A black box gives its whole score as one unnamed piece of evidence."""

    @property
    def rule(self) -> DecisionRule: ...

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        """One outcome a case, in order, without pictures or places."""
        ...


class InterpretableClassifier(Classifier, Protocol):
    """A fitted model that can show its evidence, be read whole and be saved."""

    def explain(self, case: Case, runner: Runner) -> Explanation:
        """The same decision as `predict` makes, with the picture and each piece of evidence's place."""
        ...

    def describe(self) -> Table:
        """The whole model in one table."""
        ...

    def state(self) -> ModelState: ...


Fitted_co = TypeVar("Fitted_co", bound=Classifier, covariant=True)


class Learner(Protocol[Fitted_co]):
    """A method with its settings, as a frozen dataclass."""

    @property
    def black_box(self) -> bool: ...

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        """Fill the cache with what needs no labels, so that several fits share that work."""
        ...

    def fit(self, cohort: Cohort, runner: Runner) -> Fitted_co:
        """Learn from every case given; the caller has left out the test cases."""
        ...
