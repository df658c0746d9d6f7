"""Logistic regression with bounds on its weights, which scikit-learn's does not take."""

from collections.abc import Callable

import numpy as np

_RISING_PENALTY = 0.25


def minimise_log_loss(
    scores_of: Callable[[np.ndarray], np.ndarray],
    gradient_of: Callable[[np.ndarray], np.ndarray],
    wanted: np.ndarray,
    start: np.ndarray,
    lowest: np.ndarray,
    stiffness: np.ndarray,
) -> np.ndarray:
    """The parameters whose (case, class) scores give probabilities nearest to the `wanted` shares.

    `scores_of` is linear, and `gradient_of` its transpose. `stiffness` is the matrix of the ridge penalty.
    """
    from scipy.optimize import Bounds, minimize

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scores = scores_of(parameters)
        logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        pull = stiffness @ parameters
        value = parameters @ pull / 2 - np.vdot(logs, wanted)
        return value / len(wanted), (gradient_of(np.exp(logs) - wanted) + pull) / len(wanted)

    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest, np.inf)).x)


def fit_rising_logistic(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """From (case, score) to log-odds: weights that are never negative, and then a bias. NaN truth is unknown."""
    known = ~np.isnan(truth)
    if not known.any():
        return np.zeros(scores.shape[1] + 1)
    centre = scores[known].mean(axis=0)
    spread = scores[known].std(axis=0) + 1e-9
    design = np.column_stack([(scores[known] - centre) / spread, np.ones(known.sum())])
    fitted = minimise_log_loss(
        lambda weights: np.outer(design @ weights, [0, 1]),
        lambda errors: errors[:, 1] @ design,
        np.column_stack([1 - truth[known], truth[known]]).astype(float),
        start=np.zeros(design.shape[1]),
        lowest=np.append(np.zeros(len(centre)), -np.inf),
        stiffness=np.diag([*[_RISING_PENALTY] * len(centre), 1e-3]),
    )
    weights = fitted[:-1] / spread
    return np.append(weights, fitted[-1] - centre @ weights)
