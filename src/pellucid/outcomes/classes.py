"""Two or more classes, by logistic regression."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import order_classes
from pellucid.core.decision import DecisionRule, Rule
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.numbers import holds_numbers
from pellucid.core.results import Evaluation
from pellucid.outcomes.labels import grade_order, in_classes
from pellucid.outcomes.logistic import fit_logistic
from pellucid.outcomes.outcome import Outcome
from pellucid.settings.training import Training
from pellucid.validation.calibration import Calibration, calibrate, calibrated_loss, check_positives
from pellucid.validation.differential import Pools, confusion_table, differential
from pellucid.validation.folds import Fold, grouped_folds
from pellucid.validation.intervals import Statistic
from pellucid.validation.metrics import Predictions, auc_statistic, calibration_bins, estimates, roc_curve, statistics
from pellucid.validation.usefulness import calibration_line, net_benefits


@dataclass(frozen=True)
class Classes(Outcome):
    rule_type = DecisionRule
    options = ("positive", "sensitivity")
    ranking_name = "AUC"
    regression = "logistic regression"
    ratio_name = "Odds ratio"
    measures = (
        "We report discrimination (AUC), sensitivity, specificity and predictive values at the model's threshold, "
        "calibration (slope, intercept and plot) and net benefit. The 95% intervals are Clopper and Pearson's, at the "
        "effective sample size that the variance between patients gives (DeLong's, for the AUC). Those of the "
        "calibration slope and intercept are Student's, from the larger of the model's and the jackknife's standard "
        "error."
    )

    positive: str | None = None
    sensitivity: float | None = None

    @classmethod
    def of(cls, settings: Training, cohort: Cohort) -> Classes:
        labels = [case.label for case in cohort.cases if case.label]
        if holds_numbers(labels) and len(set(labels)) > 2 and min(Counter(labels).values()) < 2:
            raise InputError(
                f"The labels are {len(set(labels))} different numbers, and some are too rare to be classes. For a "
                "quantity give --outcome number, and for ordered grades --outcome grade."
            )
        if not labels and {"time", "event"} <= set(cohort.further_columns):
            raise InputError("No case has a label. To learn from 'time' and 'event', give --outcome survival.")
        return cls(settings.positive, settings.sensitivity)

    def labelled(self, cohort: Cohort) -> Cohort:
        return cohort

    def as_learnt(self, cohort: Cohort, rule: Rule) -> Cohort:
        return in_classes(rule.classes, cohort)

    def prepared(self, cohort: Cohort) -> Cohort:
        classes = order_classes(cohort.classes, self.positive)
        if self.sensitivity is not None and len(classes) > 2:
            raise UsageError(f"--sensitivity needs two classes, and there are {len(classes)}. Leave it out.")
        return replace(cohort, classes=classes)

    def targets(self, cohort: Cohort) -> np.ndarray:
        return cohort.targets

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

    def link(self, scores: np.ndarray, cohort: Cohort, keep_scale: bool = False) -> tuple[Calibration, DecisionRule]:
        return calibrate(scores, cohort.targets, cohort.classes, self.sensitivity, keep_scale)

    def link_keeping_decisions(self, scores: np.ndarray, cohort: Cohort) -> tuple[Calibration, DecisionRule]:
        """For a network's own last layer: only its probabilities change, unless a sensitivity was asked for."""
        calibration, rule = self.link(scores, cohort)
        if self.sensitivity is not None:
            return calibration, rule
        shifts = calibration.offsets - calibration.offsets[0]
        if rule.positive:
            return calibration, replace(rule, threshold=float(shifts[1]))
        return calibration, replace(rule, log_priors=tuple(shifts.tolist()))

    def check_rule(self, rule: Rule, scores: np.ndarray) -> None:
        if self.sensitivity is not None and rule.choose(scores).all():
            raise UsageError(
                f"--sensitivity {self.sensitivity:g}: no threshold finds that share and still parts the "
                f"classes, so every case would be called {rule.positive}. Ask for less, or use --head linear."
            )

    def information(self, cohort: Cohort) -> int:
        return min(len(set(cohort.groups[cohort.targets == at])) for at in range(len(cohort.classes)))

    def statistics(self, cohort: Cohort, explanations: Sequence[Explanation]) -> dict[str, Statistic]:
        found = statistics(Predictions.of(explanations, cohort.targets), cohort.groups)
        return {name: found[name] for name in ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity")}

    def assess(self, cohort: Cohort, explanations: Sequence[Explanation], pools: Pools) -> Evaluation:
        predictions = Predictions.of(explanations, cohort.targets)
        groups = cohort.groups
        metrics = estimates(predictions, groups) | calibration_line(predictions, groups)
        tables = [confusion_table(predictions, cohort.classes)]
        if len(cohort.classes) > 2:
            own, table = differential(predictions, cohort.classes, pools, groups)
            metrics |= own
            tables.insert(0, table)
        return Evaluation(
            cohort.classes,
            cohort.cases,
            tuple(explanations),
            metrics,
            tuple(tables),
            confusion=predictions.confusion,
            roc_curves={
                cohort.classes[at]: roc_curve(cohort.targets == at, scores)
                for at, scores in predictions.rankings().items()
                if len(set(cohort.targets == at)) == 2
            },
            calibration_curves={"": calibration_bins(predictions)},
            decision_curves={cohort.classes[at]: curve for at, curve in net_benefits(predictions).items()},
        )

    def severity(self, cohort: Cohort) -> np.ndarray | None:
        return cohort.targets if len(cohort.classes) == 2 else None

    def in_words(self, cohort: Cohort) -> list[str]:
        if len(cohort.classes) == 2:
            return [f"The positive class is '{cohort.classes[1]}'."]
        if grade_order(cohort.classes):
            return ["The labels look like grades, and are read as classes with no order. For grades: --outcome grade."]
        return []

    def aim(self, rule: Rule) -> str:
        return f"tell {' from '.join(rule.classes[::-1])}" if rule.positive else f"tell apart {', '.join(rule.classes)}"

    def link_in_words(self, rule: Rule, where: str) -> str:
        calibrated = f"Probabilities were calibrated on {where}"
        if self.sensitivity:
            return f"{calibrated}, and the threshold was set there for a sensitivity of {self.sensitivity:g}."
        if rule.positive:
            return f"{calibrated}, and the threshold was the share of {rule.positive} among them."
        return f"{calibrated}, and the class decided was the one whose probability most exceeded its share among them."
