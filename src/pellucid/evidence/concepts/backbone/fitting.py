"""The two linear parts of a reader: whether a concept is there, and where."""

import numpy as np

_PENALTY = 0.8  # with features scaled so that a case's squares sum to 1, on average
_FINDER_PENALTY = 0.003  # for each cell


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
    from sklearn.linear_model import Ridge

    spread = features.std(axis=0)
    spread = np.maximum(spread, max(0.2 * np.median(spread), 1e-6)) * np.float32(np.sqrt(len(spread)))
    ridge = Ridge(_PENALTY).fit(features / spread, truth)
    return np.vstack([np.atleast_2d(ridge.coef_).T / spread[:, None], ridge.intercept_])


def applied(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return features @ weights[:-1] + weights[-1]


def fit_finder(cells: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A logistic regression of whether each cell lies in the outline. Rare structures are weighed half way to even."""
    from sklearn.linear_model import LogisticRegression

    inside = shares >= 0.5
    if inside.all() or not inside.any():
        return np.zeros(cells.shape[1] + 1, np.float32)
    centre = cells.mean(axis=0)
    spread = cells.std(axis=0) + np.float32(1e-3)
    emphasis = {False: 1, True: np.sqrt(1 / inside.mean() - 1)}
    model = LogisticRegression(alpha=_FINDER_PENALTY * len(cells), class_weight=emphasis, solver="newton-cholesky")
    weights = model.fit((cells - centre) / spread, inside).coef_[0] / spread
    return np.append(weights, model.intercept_ - centre @ weights)
