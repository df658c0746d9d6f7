"""What grades, numbers and survival share: one score, which rises with the truth."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.scale_rules import as_sides, score_of
from pellucid.outcomes.outcome import Outcome
from pellucid.validation.agreement import concordance
from pellucid.validation.calibration import LEAST_SCALE, Calibration
from pellucid.validation.intervals import Statistic

_LIGHT_PENALTY = 0.01  # keeps a calibration's slope finite where the scores order the cases perfectly
Limits = list[tuple[float, float]]


class OneScore(Outcome):
    ranking_name = "concordance"

    @abstractmethod
    def maximise(
        self, columns: np.ndarray, targets: np.ndarray, penalty: float, limits: Limits
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """For centred columns: a ridge fit's weights within their limits, its other parameters, and its mean loss."""

    def responses(self, targets: np.ndarray) -> np.ndarray:
        return targets[:, None].astype(float)

    def response(self, cohort: Cohort) -> np.ndarray:
        values = self.responses(self.targets(cohort))[:, 0]
        return np.asarray((values - values.mean()) / (values.std() or 1))

    def fit_linear(
        self, standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        columns = standard - standard.mean(axis=0)
        trends = (columns.T @ self.responses(targets))[:, 0] * follow_trends
        limits = [(0 if trend > 0 else -np.inf, 0 if trend < 0 else np.inf) for trend in trends]
        weights = np.zeros(len(limits))
        varied = np.flatnonzero(columns.any(axis=0))
        if len(varied):
            weights[varied] = self.maximise(columns[:, varied], targets, penalty, [limits[at] for at in varied])[0]
        return as_sides(weights), np.zeros(2)

    def fit_tree(self, values: np.ndarray, targets: np.ndarray, depth: int, leaf: int) -> tuple[Any, np.ndarray]:
        from sklearn.tree import DecisionTreeRegressor

        responses = self.responses(targets)
        tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=leaf, random_state=0)
        tree.fit(values, responses - responses.mean())
        return tree.tree_, as_sides(tree.tree_.value[:, 0, 0])

    def loss(self, scores: np.ndarray, targets: np.ndarray) -> float:
        return self.rescaled(scores, targets, keep_scale=False)[2]

    def ranking(self, scores: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> Statistic:
        return concordance(score_of(scores), -targets, np.ones(len(targets), bool), groups)

    def rescaled(
        self, scores: np.ndarray, targets: np.ndarray, keep_scale: bool
    ) -> tuple[Calibration, np.ndarray, float]:
        """The calibration that fits best, which centres the scores; the fit's other parameters; and its mean loss."""
        score = score_of(scores)
        spread = max(float(score.std()), 1e-9)
        limits = (spread, spread) if keep_scale else (LEAST_SCALE * self.spread(targets), np.inf)
        standard = (score - score.mean()) / spread
        (weight,), others, loss = self.maximise(standard[:, None], targets, _LIGHT_PENALTY, [limits])
        scale = float(weight) / spread
        return Calibration(scale, as_sides(-scale * score.mean())), others, loss

    def spread(self, targets: np.ndarray) -> float:
        """The scale of the score."""
        return 1.0

    def severity(self, cohort: Cohort) -> np.ndarray:
        return self.response(cohort)

    def information(self, cohort: Cohort) -> int:
        return len(set(cohort.groups))


def penalised_fit(
    log_likelihood: Callable[[np.ndarray], float],
    gradient: Callable[[np.ndarray], np.ndarray],
    others: np.ndarray,
    count: int,
    penalty: float,
    limits: Limits,
) -> tuple[np.ndarray, np.ndarray, float]:
    """As `maximise`, for one of statsmodels' likelihoods, whose own fits take no ridge penalty together with limits.

    The parameters are the weights, and then those that start at `others`.
    """
    from scipy.optimize import minimize

    ridge = np.append(np.full(len(limits), penalty), np.zeros(len(others)))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        pull = ridge * parameters
        return (parameters @ pull / 2 - log_likelihood(parameters)) / count, (pull - gradient(parameters)) / count

    start = np.append([np.clip(0, *ends) for ends in limits], others)
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[*limits, *[(-np.inf, np.inf)] * len(others)])
    return fit.x[: len(limits)], fit.x[len(limits) :], float(fit.fun)
