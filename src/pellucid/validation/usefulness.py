"""Whether probabilities can be taken at their word, and whether acting on them would help."""

import numpy as np

from pellucid.core.results import Estimate
from pellucid.validation.intervals import TAIL, by_patient, patient_count
from pellucid.validation.metrics import Predictions

THRESHOLDS = np.arange(1, 100) / 100
_LEAST_INFORMATION = 1e-6  # where every probability rounds to 0 or 1


def calibration_line(predictions: Predictions, groups: np.ndarray) -> dict[str, Estimate]:
    """The slope of a logistic regression of the truth on the log-odds, and its intercept with that slope held at 1."""
    slopes = []
    intercepts = []
    for at, log_odds in _log_odds(predictions).items():
        truth = predictions.targets == at
        if not 0 < truth.sum() < len(truth):
            continue
        ones = np.ones((len(truth), 1))
        intercepts.append(_last_coefficient(truth, ones, log_odds, groups))
        # Where the scores part the classes wholly, the best slope is infinite.
        if log_odds[truth].min() < log_odds[~truth].max() and log_odds[~truth].min() < log_odds[truth].max():
            slopes.append(_last_coefficient(truth, np.column_stack([ones, log_odds]), 0.0, groups))
    return {"calibration_slope": _averaged(slopes), "calibration_intercept": _averaged(intercepts)}


def _last_coefficient(
    truth: np.ndarray, design: np.ndarray, offsets: np.ndarray | float, groups: np.ndarray
) -> tuple[float, float, float]:
    """With its interval, from the larger of the model's standard error and the jackknife's over patients."""
    from scipy.optimize import minimize
    from scipy.special import expit
    from scipy.stats import t

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = design @ weights + offsets
        return np.logaddexp(0, scores).sum() - scores @ truth, (expit(scores) - truth) @ design

    weights = minimize(loss, np.zeros(design.shape[1]), jac=True, tol=1e-7).x
    fitted = expit(design @ weights + offsets)
    information = np.zeros((groups.max() + 1, len(weights), len(weights)))
    np.add.at(information, groups, np.einsum("i,ij,ik->ijk", fitted * (1 - fitted), design, design))
    total = information.sum(axis=0) + _LEAST_INFORMATION * np.eye(len(weights))
    gradients = np.column_stack([by_patient((truth - fitted) * column, groups) for column in design.T])
    # One Newton step from the fit stands in for fitting again without each patient.
    steps = np.linalg.solve(total - information, gradients[..., None])[:, -1, 0]
    error = max(np.sqrt(np.linalg.inv(total)[-1, -1]), np.linalg.norm(steps))
    patients = min(patient_count(side, groups) for side in (truth, ~truth))
    margin = float(error * t.isf(TAIL, patients))
    value = float(weights[-1])
    return value, value - margin, value + margin


def _averaged(coefficients: list[tuple[float, float, float]]) -> Estimate:
    return Estimate(*np.mean(coefficients, axis=0).tolist()) if coefficients else Estimate(None)


def net_benefits(predictions: Predictions) -> dict[int, np.ndarray]:
    """By class, rows of a threshold, the net benefit of acting from that probability, and that of acting on all."""
    curves = {}
    odds = THRESHOLDS / (1 - THRESHOLDS)
    for at in predictions.rankings():
        truth = predictions.targets == at
        acted = np.exp(predictions.log_probabilities[:, at]) >= THRESHOLDS[:, None]
        benefit = (acted & truth).mean(axis=1) - (acted & ~truth).mean(axis=1) * odds
        curves[at] = np.column_stack([THRESHOLDS, benefit, truth.mean() - (1 - truth.mean()) * odds])
    return curves


def _log_odds(predictions: Predictions) -> dict[int, np.ndarray]:
    logs = predictions.log_probabilities
    if logs.shape[1] == 2:
        return predictions.rankings()
    return {at: own - np.logaddexp.reduce(np.delete(logs, at, axis=1), axis=1) for at, own in enumerate(logs.T)}
