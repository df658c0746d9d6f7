"""All that training and scoring need to know of what is predicted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.decision import Rule
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.tables import Cell
from pellucid.settings.training import Training
from pellucid.validation.calibration import Calibration
from pellucid.validation.differential import Pools
from pellucid.validation.folds import Fold, grouped_folds
from pellucid.validation.intervals import Statistic


class Outcome(ABC):
    """A frozen dataclass, whose fields a model file stores. Scores are (case, side), as its rule reads them."""

    rule_type: ClassVar[type[Rule]]
    options: ClassVar[tuple[str, ...]] = ()  # the training options that are for it alone
    penalties: ClassVar[tuple[float, float]] = (0.1, 0.02)  # the ridge penalties to try, for each case
    ranking_name: ClassVar[str]  # of the figure that `ranking` gives
    regression: ClassVar[str]  # its name in a paper
    ratio_name: ClassVar[str]  # what the exponential of a weight is; nothing where a weight is a plain difference
    measures: ClassVar[str]  # for a paper's methods

    @classmethod
    @abstractmethod
    def of(cls, settings: Training, cohort: Cohort) -> Outcome:
        """For these labels, or a refusal where they cannot be read so."""

    @abstractmethod
    def labelled(self, cohort: Cohort) -> Cohort:
        """With each label read as this outcome, and with classes that folds are balanced by."""

    def prepared(self, cohort: Cohort) -> Cohort:
        """For training, once the labelled cohort has been checked."""
        return cohort

    def as_learnt(self, cohort: Cohort, rule: Rule) -> Cohort:
        """Labelled, to be scored under this rule."""
        return self.labelled(cohort)

    @abstractmethod
    def targets(self, cohort: Cohort) -> np.ndarray:
        """A row for each case."""

    def label_cells(self, case: Case) -> dict[str, Cell]:
        """For a table of predictions."""
        return {"label": case.label}

    def folds(self, cohort: Cohort, count: int, seed: int) -> list[Fold]:
        """They keep each patient together."""
        return grouped_folds(cohort, count, seed)

    @abstractmethod
    def responses(self, targets: np.ndarray) -> np.ndarray:
        """(case, response): what a variable must go with, to be chosen."""

    def response(self, cohort: Cohort) -> np.ndarray | None:
        """One standard score a case, for whatever cannot fit this outcome itself. None for classes."""
        return None

    def may_log(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray | bool:
        """By column: whether a skewed one may be read as its logarithm."""
        return True

    @abstractmethod
    def fit_linear(
        self, standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """(variable, side) weights, and the baseline."""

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
    def link(self, scores: np.ndarray, cohort: Cohort, keep_scale: bool = False) -> tuple[Calibration, Rule]:
        """From held-out scores: their calibration, and the rule that turns them into an answer."""

    def check_rule(self, rule: Rule, scores: np.ndarray) -> None:  # noqa: B027
        """Refuse a rule that is of no use on these training scores."""

    @abstractmethod
    def information(self, cohort: Cohort) -> int:
        """How many patients a calibration would rest on: those of the rarest class, say."""

    @abstractmethod
    def statistics(self, cohort: Cohort, explanations: Sequence[Explanation]) -> dict[str, Statistic]:
        """The figures that models and subgroups are compared by, with the main one first."""

    @abstractmethod
    def assess(self, cohort: Cohort, explanations: Sequence[Explanation], pools: Pools) -> Evaluation:
        """With the metrics, tables and curves that are its own."""

    @abstractmethod
    def severity(self, cohort: Cohort) -> np.ndarray | None:
        """Higher for a worse truth. None where truths have no order."""

    @abstractmethod
    def in_words(self, cohort: Cohort) -> list[str]:
        """What a user is told of it before training."""

    @abstractmethod
    def aim(self, rule: Rule) -> str:
        """The rest of a sentence that starts "We used Pellucid to"."""

    @abstractmethod
    def link_in_words(self, rule: Rule, where: str) -> str:
        """What `link` did, on the cases that `where` describes."""
