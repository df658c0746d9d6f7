"""Ridge logistic regression, whose weights can be held to each column's own trend."""

from itertools import combinations

import numpy as np

from pellucid.validation.newton import minimise


def fit_logistic(
    standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(column, class) weights and the classes' baselines, for centred columns.

    With `follow_trends`, a class whose cases have more of a column never gets a lower weight for it.
    """
    (count, width), classes = standard.shape, int(targets.max()) + 1
    wanted = np.eye(classes)[targets]
    means = standard.T @ wanted / wanted.sum(axis=0)
    # The parameters are the rises in weight from each class to the one with the next higher mean.
    reached = (means.argsort(axis=1).argsort(axis=1)[:, None] > np.arange(classes - 1)[:, None]).astype(float)
    rises = reached - reached.mean(axis=2, keepdims=True)
    # Two classes' weights are half their contrast each, and it is the contrast that is penalised.
    ridge = penalty / count * (2 if classes == 2 else 1)

    # The classes' baselines are the weights of a column of ones, which no penalty or trend holds.
    design = np.vstack([standard.T, np.ones(count)])  # cases last, as sums over a short last axis are slow
    loadings = np.vstack([rises.reshape(-1, classes), np.eye(classes)])  # each parameter's share in each class
    columns = np.append(np.repeat(np.arange(width), classes - 1), [width] * classes)  # and its column
    spread = (columns == np.arange(width + 1)[:, None]).astype(float)
    stiffness = ridge * (loadings @ loadings.T) * (spread[:width].T @ spread[:width])
    # The curvature is a sum over pairs of classes, by how far each parameter parts the two.
    contrasts = {pair: loadings[:, pair[0]] - loadings[:, pair[1]] for pair in combinations(range(classes), 2)}
    grid, truth = np.ix_(columns, columns), np.ascontiguousarray(wanted.T)

    def weights_of(parameters: np.ndarray) -> np.ndarray:
        return spread @ (loadings * parameters[:, None])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        scores = weights_of(parameters).T @ design
        scores -= scores.max(axis=0)
        scores -= np.log(np.exp(scores).sum(axis=0))
        chances, pull = np.exp(scores), stiffness @ parameters
        gradient = ((design @ (chances - truth).T)[columns] * loadings).sum(axis=1) / count + pull
        curvature = stiffness.copy()
        for (one, other), contrast in contrasts.items():
            doubt = chances[one] * chances[other] / count
            curvature += ((design * doubt) @ design.T)[grid] * contrast * contrast[:, None]
        return parameters @ pull / 2 - np.vdot(scores, truth) / count, gradient, curvature

    start = np.append(np.zeros(width * (classes - 1)), np.log(wanted.mean(axis=0)))
    fitted = weights_of(minimise(loss, start, np.where((columns < width) & follow_trends, 0, -np.inf)))
    weights, baseline = fitted[:-1], fitted[-1]
    if classes == 2:
        return weights - weights[:, :1], baseline - baseline[0]
    if follow_trends:  # zero at the cohort's mean, so that each class's own weight has its trend's sign too
        for mean, row in zip(means, weights, strict=True):
            row -= np.interp(0, np.sort(mean), np.sort(row))
    return weights, baseline
