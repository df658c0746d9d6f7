"""A quantity, by linear regression, with a conformal prediction interval."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from pellucid.core.cases import Case, Cohort, Truth
from pellucid.core.decision import Rule
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.scale_rules import NumberRule, as_sides, score_of
from pellucid.core.tables import Cell
from pellucid.core.wording import amount, plain_number
from pellucid.outcomes.labels import known_numbers, without_test_rows
from pellucid.outcomes.one_score import Limits, OneScore
from pellucid.settings.training import Training
from pellucid.validation.agreement import mean_absolute_error, pearson
from pellucid.validation.calibration import Calibration
from pellucid.validation.differential import Pools
from pellucid.validation.intervals import Statistic, interval, mean_over
from pellucid.validation.scaling import Scaling

COVERAGE = 0.9
_FEWEST_CASES = 12  # nine held-out errors are the fewest that bound nine in ten
_LEAST_IN_STRATUM = 4
_ROBUST_ROUNDS = 3
_HUBER = 2.0  # median absolute deviations
_LEAST_WIDTH = 0.25  # of the mean error, so that no interval shrinks to nothing


@dataclass(frozen=True)
class Numbers(OneScore):
    rule_type = NumberRule
    penalties = (0.02, 0.002)  # a number tells more than a class does, and so needs less holding back
    regression = "linear regression"
    ratio_name = ""
    measures = (
        "We report the mean absolute error, Pearson's correlation, and the share of true values within their "
        "prediction intervals. The 95% intervals of the first two are Student's, from the jackknife over patients. "
        "That of the share is Clopper and Pearson's, at the effective sample size that the variance between patients "
        "gives."
    )

    unit: str
    cuts: tuple[float, ...]  # between the strata, which are about thirds of the training labels

    @classmethod
    def of(cls, settings: Training, cohort: Cohort) -> Numbers:
        values, unit = _labels(cohort, None)
        values = np.sort(values[without_test_rows(cohort)])
        cuts: list[float] = []
        # Each cut is a label below the greatest, however many cases share that.
        lower = values[values < values.max(initial=-np.inf)]
        for cut in lower[np.minimum(np.array([1, 2]) * (len(values) - 1) // 3, len(lower) - 1)] if len(lower) else ():
            if np.bincount(np.searchsorted([*cuts, cut], values)).min() >= _LEAST_IN_STRATUM:
                cuts.append(float(cut))
        if len(values) < _FEWEST_CASES or not cuts:
            raise InputError(
                f"A number needs at least {_FEWEST_CASES} cases to learn from, whose labels differ. There are "
                f"{len(values)}, with {len(set(values))} different label(s). Add cases."
            )
        return cls(unit, tuple(cuts))

    @property
    def strata(self) -> tuple[str, ...]:
        ends = [amount(cut, self.unit) for cut in self.cuts]
        if len(set(ends)) < len(ends):
            ends = list(map(self._written, self.cuts))
        between = (f"label {low} to {high}" for low, high in pairwise(ends))
        return f"label up to {ends[0]}", *between, f"label above {ends[-1]}"

    def labelled(self, cohort: Cohort) -> Cohort:
        values, _ = _labels(cohort, self.unit)
        strata = self.strata
        cases = (
            replace(case, label=strata[np.searchsorted(self.cuts, value)], truth=Truth(value, self._written(value)))
            for case, value in zip(cohort.cases, values.tolist(), strict=True)
        )
        return replace(cohort, cases=tuple(cases), classes=strata)

    def _written(self, value: float) -> str:
        return f"{plain_number(value)} {self.unit}".strip().replace(" %", "%")

    def targets(self, cohort: Cohort) -> np.ndarray:
        return np.array([case.truth.value for case in cohort.cases if case.truth])

    def label_cells(self, case: Case) -> dict[str, Cell]:
        return {"label": case.truth.value if case.truth else None}

    def may_log(self, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """A label often rises in step with an amount, and then its logarithm would bend the line."""
        plain, logged = (np.abs(targets @ Scaling.fit(values, way).apply(values)) for way in (False, True))
        return np.asarray(logged > plain)

    def spread(self, targets: np.ndarray) -> float:
        return float(targets.std()) or 1.0

    def maximise(
        self, columns: np.ndarray, targets: np.ndarray, penalty: float, limits: Limits
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The other parameter is the intercept."""
        from scipy.optimize import lsq_linear

        spread = self.spread(targets)
        centred = (targets - targets.mean()) / spread
        lowest, highest = np.transpose(limits) / spread
        weights = lowest
        if (lowest < highest).all():
            design = np.vstack([columns, np.sqrt(penalty) * np.eye(len(limits))])
            weights = lsq_linear(design, np.append(centred, np.zeros(len(limits))), (lowest, highest), "bvls").x
        loss = np.log(np.mean((centred - columns @ weights) ** 2) + 1e-12) / 2
        return weights * spread, np.array([targets.mean()]), float(loss)

    def fit_linear(
        self, standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """A head that follows trends also counts far errors for less, as Huber's does, in case of a wrong label."""
        tamed = targets
        for _ in range(1 + _ROBUST_ROUNDS * follow_trends):
            weights = super().fit_linear(standard, tamed, penalty, follow_trends)[0]
            baseline = as_sides(tamed.mean()) - standard.mean(axis=0) @ weights
            fitted = score_of(standard @ weights + baseline)
            errors = targets - fitted
            reach = _HUBER * np.median(np.abs(errors - np.median(errors))) or np.inf
            tamed = fitted + np.clip(errors, -reach, reach)
        return weights, baseline

    def loss(self, scores: np.ndarray, targets: np.ndarray) -> float:
        errors = targets - score_of(self._to_the_median(scores, targets, keep_scale=False).apply(scores))
        return float(np.log(np.abs(errors).mean() + 1e-12))

    def _to_the_median(self, scores: np.ndarray, truth: np.ndarray, keep_scale: bool) -> Calibration:
        """The line with the least absolute error, which a few wrong labels hardly move."""
        from scipy.optimize import minimize_scalar

        score = score_of(scores)

        def error(scale: float) -> float:
            residuals = truth - scale * score
            return float(np.abs(residuals - np.median(residuals)).mean())

        scale = self.rescaled(scores, truth, keep_scale)[0].scale
        if not keep_scale:
            scale = float(minimize_scalar(error, bounds=(scale / 2, scale * 2), options={"xatol": scale / 1e4}).x)
        return Calibration(scale, as_sides(np.median(truth - scale * score)))

    def link(self, scores: np.ndarray, cohort: Cohort, keep_scale: bool = False) -> tuple[Calibration, NumberRule]:
        truth = self.targets(cohort)
        calibration = self._to_the_median(scores, truth, keep_scale)
        floor = 0.0 if truth.min() >= 0 else None
        ceiling = 100.0 if self.unit == "%" and truth.max() <= 100 else None
        estimates = np.clip(score_of(calibration.apply(scores)), floor, ceiling)
        usual, half_widths = _conformal_band(estimates, np.abs(truth - estimates) + 1e-9 * self.spread(truth))
        learnt = (float(truth.min()), float(truth.max()))
        return calibration, NumberRule((), self.strata, self.unit, COVERAGE, usual, half_widths, learnt, floor, ceiling)

    def statistics(self, cohort: Cohort, explanations: Sequence[Explanation]) -> dict[str, Statistic]:
        truth, estimates, low, high = self._agreement(cohort, explanations).T
        return {
            "mean_absolute_error": mean_absolute_error(truth, estimates, cohort.groups),
            "pearson": pearson(truth, estimates, cohort.groups),
            "coverage": mean_over(np.ones(len(truth), bool), (low <= truth) & (truth <= high), cohort.groups),
        }

    def assess(self, cohort: Cohort, explanations: Sequence[Explanation], pools: Pools) -> Evaluation:
        metrics = {name: interval(statistic) for name, statistic in self.statistics(cohort, explanations).items()}
        return Evaluation(
            (), cohort.cases, tuple(explanations), metrics, agreement=self._agreement(cohort, explanations)
        )

    def _agreement(self, cohort: Cohort, explanations: Sequence[Explanation]) -> np.ndarray:
        return np.column_stack([self.targets(cohort), [list(said.answer.values()) for said in explanations]])

    def in_words(self, cohort: Cohort) -> list[str]:
        values = self.targets(cohort)
        return [f"The labels are read as numbers, from {amount(values.min())} to {amount(values.max(), self.unit)}."]

    def aim(self, rule: Rule) -> str:
        return f"estimate a quantity{f' in {self.unit}' * bool(self.unit)}"

    def link_in_words(self, rule: Rule, where: str) -> str:
        return (
            f"The estimates were calibrated for the least absolute error on {where}, whose errors gave a "
            f"conformal {COVERAGE:.0%} prediction interval, with a width that may change with the estimate."
        )


def _labels(cohort: Cohort, unit: str | None) -> tuple[np.ndarray, str]:
    return known_numbers("label", [case.label_in_words or "" for case in cohort.cases], cohort, unit)


def _conformal_band(estimates: np.ndarray, errors: np.ndarray) -> tuple[tuple[float, float], tuple[float, float]]:
    """A low and a high estimate, and the interval's half width at each."""
    low, high = np.quantile(estimates, [0.05, 0.95]).tolist()
    typical = np.full(2, errors.mean())
    if high - low > errors.mean():
        line = np.polynomial.Polynomial.fit(np.clip(estimates, low, high), errors, 1)
        typical = np.maximum(line(np.array([low, high])), _LEAST_WIDTH * errors.mean())
    ratios = np.sort(errors / np.interp(estimates, (low, high), typical))
    rank = min(int(np.ceil(COVERAGE * (len(errors) + 1))), len(errors))
    near, far = (ratios[rank - 1] * typical).tolist()
    return (low, high), (near, far)
