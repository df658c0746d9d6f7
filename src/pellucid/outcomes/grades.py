"""Ordered grades, by proportional odds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import find_name
from pellucid.core.decision import Rule
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.scale_rules import GradeRule, grade_title, score_of
from pellucid.outcomes.labels import grade_order, in_classes
from pellucid.outcomes.one_score import Limits, OneScore, penalised_fit
from pellucid.settings.training import Training
from pellucid.validation.agreement import mean_absolute_error, quadratic_kappa
from pellucid.validation.calibration import Calibration
from pellucid.validation.differential import Pools, confusion_table, differential
from pellucid.validation.intervals import Statistic, interval, mean_over
from pellucid.validation.metrics import Predictions, binned_shares, roc_curve

_MOST_GRADES = 12
_REVIEW_MARGIN = 0.1  # narrower than that of classes, since there are several thresholds


@dataclass(frozen=True)
class Grades(OneScore):
    rule_type = GradeRule
    options = ("grades",)
    regression = "proportional-odds regression"
    ratio_name = "Odds ratio"
    measures = (
        "We report Cohen's kappa with quadratic weights, the mean absolute error in grades, accuracy, each grade's "
        "own figures, and the discrimination and calibration of each grade or worse. The 95% intervals of kappa and "
        "the error are Student's, from the jackknife over patients. The others are Clopper and Pearson's, at the "
        "effective sample size that the variance between patients gives."
    )

    grades: tuple[str, ...]  # from the lowest

    @classmethod
    def of(cls, settings: Training, cohort: Cohort) -> Grades:
        names = cohort.classes
        if len(names) > _MOST_GRADES:
            raise InputError(
                f"The labels hold {len(names)} grades, and {_MOST_GRADES} is the most. Try --outcome number."
            )
        order = tuple(filter(None, (find_name(name, names) for name in settings.grades))) or grade_order(names)
        if len(order) < len(names) or (settings.grades and len(settings.grades) != len(names)):
            raise UsageError(
                f"The grades are {', '.join(names)}, and their order is not plain. Give each of them, from the "
                "lowest, as --grades A,B,C."
            )
        return cls(order)

    def labelled(self, cohort: Cohort) -> Cohort:
        return in_classes(self.grades, cohort)

    def targets(self, cohort: Cohort) -> np.ndarray:
        return cohort.targets

    def maximise(
        self, columns: np.ndarray, targets: np.ndarray, penalty: float, limits: Limits
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The other parameters are the cutpoints."""
        from scipy.optimize import approx_fprime
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        model = OrderedModel(targets, columns, distr="logit", hasconst=False)
        width = len(limits)

        def gradient(parameters: np.ndarray) -> np.ndarray:
            """statsmodels has a formula for the weights' part alone."""
            weights = parameters[:width]
            of_cutpoints = approx_fprime(parameters[width:], lambda own: model.loglike(np.append(weights, own)))
            return np.append(model.score_obs_(parameters).sum(axis=0), of_cutpoints)

        start = model.start_params[width:]
        weights, others, loss = penalised_fit(model.loglike, gradient, start, len(targets), penalty, limits)
        return weights, model.transform_threshold_params(others)[1:-1], loss

    def link(self, scores: np.ndarray, cohort: Cohort, keep_scale: bool = False) -> tuple[Calibration, GradeRule]:
        """Each grade is given as often as it occurs. The likeliest one would seldom be a rare or an extreme grade."""
        calibration, cutpoints, _ = self.rescaled(scores, cohort.targets, keep_scale)
        below = np.bincount(cohort.targets).cumsum()[:-1]
        calibrated = np.sort(score_of(calibration.apply(scores)))
        # Where cases tie, as in a tree's leaf, the cut goes to the nearer side of them.
        gaps = np.flatnonzero(np.diff(calibrated) > 1e-9) + 1
        chosen = gaps[np.abs(gaps - below[:, None]).argmin(axis=1)] if len(gaps) else None
        cuts = cutpoints if chosen is None else (calibrated[chosen - 1] + calibrated[chosen]) / 2
        return calibration, GradeRule(self.grades, tuple(cuts.tolist()), tuple(cutpoints.tolist()), _REVIEW_MARGIN)

    def information(self, cohort: Cohort) -> int:
        return min(len(set(cohort.groups[cohort.targets == at])) for at in range(len(self.grades)))

    def statistics(self, cohort: Cohort, explanations: Sequence[Explanation]) -> dict[str, Statistic]:
        truth = cohort.targets
        found = np.array([said.rule.choose(said.class_scores) for said in explanations])
        return {
            "quadratic_kappa": quadratic_kappa(truth, found, cohort.groups),
            "mean_absolute_error": mean_absolute_error(truth, found, cohort.groups),
            "accuracy": mean_over(np.ones(len(truth), bool), truth == found, cohort.groups),
        }

    def assess(self, cohort: Cohort, explanations: Sequence[Explanation], pools: Pools) -> Evaluation:
        chances = np.array([list(said.probabilities.values()) for said in explanations])
        found = np.array([said.rule.choose(said.class_scores) for said in explanations])
        predictions = Predictions(cohort.targets, found, np.log(chances + 1e-300))
        each, table = differential(predictions, self.grades, pools, cohort.groups)
        or_worse = {
            f"{grade_title(name)} or higher": (cohort.targets >= at, chances[:, at:].sum(axis=1))
            for at, name in enumerate(self.grades)
            if at
        }
        return Evaluation(
            self.grades,
            cohort.cases,
            tuple(explanations),
            {name: interval(statistic) for name, statistic in self.statistics(cohort, explanations).items()} | each,
            (confusion_table(predictions, self.grades), table),
            confusion=predictions.confusion,
            roc_curves={name: roc_curve(*pair) for name, pair in or_worse.items() if len(set(pair[0])) == 2},
            calibration_curves={name: binned_shares(given, truth) for name, (truth, given) in or_worse.items()},
        )

    def in_words(self, cohort: Cohort) -> list[str]:
        return [f"The grades, from the lowest, are {', '.join(self.grades)}."]

    def aim(self, rule: Rule) -> str:
        return f"give one of the ordered grades {', '.join(self.grades)}"

    def link_in_words(self, rule: Rule, where: str) -> str:
        return (
            f"The grades' cutpoints were fitted on {where}, and the thresholds were set there so that each grade was "
            "given as often as it occurred."
        )
