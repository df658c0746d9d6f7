"""Ridge logistic regression, whose weights can be held to each column's own trend."""

import numpy as np

from pellucid.validation.logistic import minimise_log_loss


def fit_logistic(
    standard: np.ndarray, targets: np.ndarray, penalty: float, follow_trends: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(column, class) weights and the classes' baselines, for centred columns.

    With `follow_trends`, a class whose cases have more of a column never gets a lower weight for it.
    """
    from scipy.linalg import block_diag

    width = standard.shape[1]
    classes = int(targets.max()) + 1
    wanted = np.eye(classes)[targets]
    means = standard.T @ wanted / wanted.sum(axis=0)
    # The parameters are the rises in weight from each class to the one with the next higher mean.
    reached = (means.argsort(axis=1).argsort(axis=1)[:, None] > np.arange(classes - 1)[:, None]).astype(float)
    rises = reached - reached.mean(axis=2, keepdims=True)
    # Two classes' weights are half their contrast each, and it is the contrast that is penalised.
    ridge = penalty * (2 if classes == 2 else 1)
    rise_count = width * (classes - 1)

    def weights_of(parameters: np.ndarray) -> np.ndarray:
        return np.einsum("cr,crk->ck", parameters[:rise_count].reshape(width, classes - 1), rises)

    def gradient_of(errors: np.ndarray) -> np.ndarray:
        return np.append(np.einsum("ck,crk->cr", standard.T @ errors, rises), errors.sum(axis=0))

    # The classes' baselines come last, and no penalty or trend holds them.
    fitted = minimise_log_loss(
        lambda parameters: standard @ weights_of(parameters) + parameters[rise_count:],
        gradient_of,
        wanted,
        start=np.append(np.zeros(rise_count), np.log(wanted.mean(axis=0))),
        lowest=np.where((np.arange(rise_count + classes) < rise_count) & follow_trends, 0, -np.inf),
        stiffness=ridge * block_diag(*(rises @ rises.transpose(0, 2, 1)), np.zeros((classes, classes))),
    )
    weights = weights_of(fitted)
    baseline = fitted[rise_count:]
    if classes == 2:
        return weights - weights[:, :1], baseline - baseline[0]
    if follow_trends:  # zero at the cohort's mean, so that each class's own weight has its trend's sign too
        for mean, row in zip(means, weights, strict=True):
            row -= np.interp(0, np.sort(mean), np.sort(row))
    return weights, baseline
