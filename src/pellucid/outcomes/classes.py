"""Two or more classes, by logistic regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pellucid.core.cases import Cohort, Failure
from pellucid.core.classes import order_classes
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.outcomes.logistic import fit_logistic
from pellucid.outcomes.outcome import Outcome
from pellucid.settings.training import Training
from pellucid.validation.calibration import Calibration, calibrate, calibrated_loss, check_positives
from pellucid.validation.folds import Fold, grouped_folds
from pellucid.validation.intervals import Statistic
from pellucid.validation.metrics import Predictions, auc_statistic
from pellucid.validation.summary import summarise


@dataclass(frozen=True)
class Classes(Outcome):
    name = "class"
    ranking_name = "AUC"

    positive: str | None = None
    sensitivity: float | None = None

    @classmethod
    def of(cls, settings: Training) -> "Classes":
        return cls(settings.positive, settings.sensitivity)

    def prepared(self, cohort: Cohort) -> Cohort:
        classes = order_classes(cohort.classes, self.positive)
        if self.sensitivity is not None and len(classes) > 2:
            raise UsageError(f"--sensitivity needs two classes, and there are {len(classes)}. Leave it out.")
        return replace(cohort, classes=classes)

    def targets(self, cohort: Cohort) -> np.ndarray:
        return cohort.targets

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def folds(self, cohort: Cohort, count: int, seed: int) -> list[Fold]:
        folds = grouped_folds(cohort, count, seed)
        if self.sensitivity is not None:
            check_positives(int((cohort.targets == 1).sum()), self.sensitivity)
        return folds

    def responses(self, targets: np.ndarray) -> np.ndarray:
        """Each class against the rest."""
        indicators = np.eye(targets.max() + 1)[targets]
        return indicators[:, 1:] if indicators.shape[1] == 2 else indicators

    def fit_linear(
        self, standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        return fit_logistic(standard, targets, penalty, follow_trends)

    def fit_tree(self, values: np.ndarray, targets: np.ndarray, depth: int, leaf: int) -> tuple[Any, np.ndarray]:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0).fit(values, targets).tree_
        counts = tree.value[:, 0] * tree.n_node_samples[:, None] + 0.5  # so that a pure leaf's odds are finite
        return tree, np.log(counts / counts[:, :1])

    def loss(self, scores: np.ndarray, targets: np.ndarray) -> float:
        return calibrated_loss(scores, targets)

    def ranking(self, scores: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> Statistic:
        return auc_statistic(Predictions.of_scores(scores, targets), groups)

    def link(self, scores: np.ndarray, cohort: Cohort, keep_decisions: bool) -> tuple[Calibration, DecisionRule]:
        calibration, rule = calibrate(scores, cohort.targets, cohort.classes, self.sensitivity)
        if not keep_decisions or self.sensitivity is not None:
            return calibration, rule
        shifts = calibration.offsets - calibration.offsets[0]
        if rule.positive:
            return calibration, replace(rule, threshold=float(shifts[1]))
        return calibration, replace(rule, log_priors=tuple(shifts.tolist()))

    def check_rule(self, rule: DecisionRule, scores: np.ndarray) -> None:
        if self.sensitivity is not None and rule.choose(scores).all():
            raise UsageError(
                f"--sensitivity {self.sensitivity:g}: no threshold finds that share and still parts the "
                f"classes, so every case would be called {rule.positive}. Ask for less, or use --head linear."
            )

    def evaluate(
        self, cohort: Cohort, results: Sequence[Explanation | Failure], by: Sequence[str], covariates: Sequence[str]
    ) -> Evaluation:
        return summarise(cohort, results, by, covariates)

    def in_words(self, cohort: Cohort) -> list[str]:
        return [f"The positive class is '{cohort.classes[1]}'."] if len(cohort.classes) == 2 else []
