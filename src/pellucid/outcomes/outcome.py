"""All that training and scoring need to know of what is predicted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from pellucid.core.cases import Cohort, Failure
from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.settings.training import Training
from pellucid.validation.calibration import Calibration
from pellucid.validation.folds import Fold
from pellucid.validation.intervals import Statistic


class Outcome(ABC):
    """Scores are (case, column): one column for each class, say."""

    name: ClassVar[str]  # in model files
    ranking_name: ClassVar[str]  # of the figure that `ranking` gives

    @classmethod
    @abstractmethod
    def of(cls, settings: Training) -> "Outcome": ...

    @abstractmethod
    def prepared(self, cohort: Cohort) -> Cohort:
        """With its labels read as this outcome, or refused where they cannot be."""

    @abstractmethod
    def targets(self, cohort: Cohort) -> np.ndarray:
        """A row for each case."""

    @abstractmethod
    def strata(self, targets: np.ndarray) -> np.ndarray:
        """A number for each case. A report gives each variable's usual range in each stratum."""

    @abstractmethod
    def folds(self, cohort: Cohort, count: int, seed: int) -> list[Fold]:
        """They keep each patient together."""

    @abstractmethod
    def responses(self, targets: np.ndarray) -> np.ndarray:
        """(case, response): what a variable must go with, to be chosen."""

    @abstractmethod
    def fit_linear(
        self, standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """(variable, column) weights, and the baseline."""

    @abstractmethod
    def fit_tree(self, values: np.ndarray, targets: np.ndarray, depth: int, leaf: int) -> tuple[Any, np.ndarray]:
        """scikit-learn's tree structure, and the scores at each of its nodes."""

    @abstractmethod
    def loss(self, scores: np.ndarray, targets: np.ndarray) -> float:
        """Of held-out scores, to choose among heads."""

    @abstractmethod
    def ranking(self, scores: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> Statistic:
        """How well the scores order the cases, where one half is chance."""

    @abstractmethod
    def link(self, scores: np.ndarray, cohort: Cohort, keep_decisions: bool) -> tuple[Calibration, DecisionRule]:
        """From held-out scores: their calibration, and the rule that turns them into an answer."""

    @abstractmethod
    def check_rule(self, rule: DecisionRule, scores: np.ndarray) -> None:
        """Refuse a rule that is of no use on these training scores."""

    @abstractmethod
    def evaluate(
        self, cohort: Cohort, results: Sequence[Explanation | Failure], by: Sequence[str], covariates: Sequence[str]
    ) -> Evaluation: ...

    @abstractmethod
    def in_words(self, cohort: Cohort) -> list[str]:
        """What a user is told of it before training."""
