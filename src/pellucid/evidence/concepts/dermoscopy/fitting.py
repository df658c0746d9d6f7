"""The two linear parts of a reader: whether a concept is there, and where."""

import numpy as np

from pellucid.evidence.concepts.dermoscopy.looking import logistic
from pellucid.validation.newton import minimise

_PENALTY = 0.8  # with features scaled so that a case's squares sum to 1, on average
_FINDER_PENALTY = 0.003
_FINDER_STEPS = 8
_STACKING_PENALTY = 1.0


def fit_ridge(features: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(feature and bias, output). NaN in the truth is unknown."""
    weights = np.zeros((features.shape[1] + 1, truth.shape[1]))
    patterns, of_output = np.unique(~np.isnan(truth), axis=1, return_inverse=True)
    for number, known in enumerate(patterns.T):
        if known.any():
            outputs = of_output.ravel() == number
            weights[:, outputs] = _ridge(features[known].astype(np.float32), truth[known][:, outputs])
    return weights


def _ridge(features: np.ndarray, truth: np.ndarray) -> np.ndarray:
    centre, spread, level = features.mean(axis=0), features.std(axis=0), truth.mean(axis=0)
    spread = np.maximum(spread, max(0.2 * np.median(spread), 1e-6)) * np.float32(np.sqrt(len(spread)))
    standard = (features - centre) / spread
    if len(standard) < standard.shape[1]:
        weights = standard.T @ np.linalg.solve(standard @ standard.T + _PENALTY * np.eye(len(standard)), truth - level)
    else:
        weights = np.linalg.solve(standard.T @ standard + _PENALTY * np.eye(len(spread)), standard.T @ (truth - level))
    weights /= spread[:, None]
    return np.vstack([weights, level - centre @ weights])


def applied(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ weights[:-1] + weights[-1]


def fit_finder(cells: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A logistic regression of each cell's share in the outline. Rare structures are weighed half way up to even."""
    if not len(shares) or not 0 < shares.mean() < 1:
        return np.zeros(cells.shape[1] + 1, np.float32)
    centre, spread = cells.mean(axis=0), cells.std(axis=0) + np.float32(1e-3)
    design = np.column_stack([(cells - centre) / spread, np.ones(len(cells), np.float32)])
    emphasis = (1 + shares * (np.sqrt((1 - shares.mean()) / shares.mean()) - 1)).astype(np.float32) / len(cells)
    ridge, weights = np.diag([_FINDER_PENALTY] * len(centre) + [1e-6]), np.zeros(design.shape[1], np.float32)
    for _ in range(_FINDER_STEPS):
        chances = logistic(design @ weights)
        weighted = design * np.sqrt(emphasis * (chances * (1 - chances) + 1e-3))[:, None]
        weights += np.linalg.solve(
            weighted.T @ weighted + ridge, design.T @ (emphasis * (shares - chances)) - ridge @ weights
        )
    return np.append(weights[:-1] / spread, weights[-1] - centre @ (weights[:-1] / spread))


def fit_stacking(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """From held-out (case, score) to log-odds: weights that are never negative, and a bias."""
    scores, truth = scores[~np.isnan(truth)], truth[~np.isnan(truth)].astype(float)
    if not len(truth):
        return np.zeros(scores.shape[1] + 1)
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-9
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    ridge = np.array([_STACKING_PENALTY / 4] * len(centre) + [1e-3])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        odds = design @ weights
        value, chances = (np.logaddexp(0, odds) - truth * odds).sum() + ridge @ weights**2 / 2, logistic(odds)
        curvature = (design.T * (chances * (1 - chances))) @ design + np.diag(ridge)
        return value, design.T @ (chances - truth) + ridge * weights, curvature

    weights = minimise(loss, np.zeros(design.shape[1]), np.append(np.zeros(len(centre)), -np.inf))
    return np.append(weights[:-1] / spread, weights[-1] - centre @ (weights[:-1] / spread))
