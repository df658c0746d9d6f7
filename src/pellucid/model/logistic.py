"""Ridge logistic regression, whose weights can be held to each column's own trend."""

import numpy as np


def fit_logistic(
    standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(column, class) weights and the classes' baselines, for centred columns.

    With `follow_trends`, a class whose cases have more of a column never gets a lower weight for it.
    """
    from scipy.optimize import minimize

    (count, width), classes = standard.shape, int(targets.max()) + 1
    wanted = np.eye(classes)[targets]
    means = standard.T @ wanted / wanted.sum(axis=0)
    # The parameters are the rises in weight from each class to the one with the next higher mean.
    reached = (means.argsort(axis=1).argsort(axis=1)[:, None] > np.arange(classes - 1)[:, None]).astype(float)
    rises = reached - reached.mean(axis=2, keepdims=True)
    # Two classes' weights are half their contrast each, and it is the contrast that is penalised.
    ridge = penalty / count * (2 if classes == 2 else 1)

    def unpack(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.einsum("cr,crk->ck", parameters[classes:].reshape(width, classes - 1), rises), parameters[:classes]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, baseline = unpack(parameters)
        scores = weights.T @ standard.T + baseline[:, None]  # classes first, as sums over a short last axis are slow
        scores -= scores.max(axis=0)
        scores -= np.log(np.exp(scores).sum(axis=0))
        error = (np.exp(scores) - wanted.T) / count
        slope = np.einsum("ck,crk->cr", (error @ standard).T + ridge * weights, rises)
        value = -scores[targets, np.arange(count)].mean() + ridge / 2 * (weights**2).sum()
        return value, np.concatenate([error.sum(axis=1), slope.ravel()])

    start = np.concatenate([np.log(wanted.mean(axis=0)), np.zeros(width * (classes - 1))])
    bounds = [(None, None)] * classes + [(0, None)] * (len(start) - classes) if follow_trends else None
    weights, baseline = unpack(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
    if classes == 2:
        return weights - weights[:, :1], baseline - baseline[0]
    if follow_trends:  # zero at the cohort's mean, so that each class's own weight has its trend's sign too
        for mean, row in zip(means, weights, strict=True):
            row -= np.interp(0, np.sort(mean), np.sort(row))
    return weights, baseline
