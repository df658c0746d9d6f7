"""Whether probabilities can be taken at their word, and whether acting on them would help."""

import numpy as np

from pellucid.validation.metrics import Outcomes, known_mean

THRESHOLDS = np.arange(1, 100) / 100
_MOST_STEPS, _SETTLED = 60, 1e-9


def calibration_line(outcomes: Outcomes) -> dict[str, float]:
    """The slope of a logistic regression of the truth on the log-odds, and its intercept with that slope held at 1."""
    slopes, intercepts = [], []
    for at, log_odds in _log_odds(outcomes).items():
        truth = outcomes.targets == at
        if not 0 < truth.sum() < len(truth):
            continue
        ones = np.ones((1, len(truth)))
        intercepts.append(_logistic(ones, truth, log_odds)[0])
        # The slope is fitted as its excess over 1, which is near the start.
        # Where the scores part the classes wholly, the best slope is infinite.
        if log_odds[truth].min() < log_odds[~truth].max() and log_odds[~truth].min() < log_odds[truth].max():
            slopes.append(1 + _logistic(np.vstack([ones, log_odds]), truth, log_odds)[1])
    return {"calibration_slope": known_mean(slopes), "calibration_intercept": known_mean(intercepts)}


def net_benefits(outcomes: Outcomes) -> dict[int, np.ndarray]:
    """By class, rows of a threshold, the net benefit of acting from that probability, and that of acting on all."""
    curves, odds = {}, THRESHOLDS / (1 - THRESHOLDS)
    for at in outcomes.rankings():
        truth, acted = outcomes.targets == at, np.exp(outcomes.log_probabilities[:, at]) >= THRESHOLDS[:, None]
        benefit = (acted & truth).mean(axis=1) - (acted & ~truth).mean(axis=1) * odds
        curves[at] = np.column_stack([THRESHOLDS, benefit, truth.mean() - (1 - truth.mean()) * odds])
    return curves


def _log_odds(outcomes: Outcomes) -> dict[int, np.ndarray]:
    logs = outcomes.log_probabilities
    if logs.shape[1] == 2:
        return outcomes.rankings()
    return {at: own - np.logaddexp.reduce(np.delete(logs, at, axis=1), axis=1) for at, own in enumerate(logs.T)}


def _logistic(columns: np.ndarray, truth: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Newton's method, with its steps held short. It is run for every resampled cohort, so it must be lean."""
    weights, ridge = np.zeros(len(columns)), 1e-12 * np.eye(len(columns))
    for _ in range(_MOST_STEPS):
        chances = 0.5 + 0.5 * np.tanh((weights @ columns + offsets) / 2)
        curvature = (columns * (chances * (1 - chances))) @ columns.T + ridge
        step = np.linalg.solve(curvature, columns @ (truth - chances))
        weights += step / max(1.0, np.abs(step).max() / 2)
        if step @ step < _SETTLED:
            return weights
    return weights * np.nan
