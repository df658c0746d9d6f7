"""Choosing few features that do not repeat each other."""

import numpy as np

_REDUNDANT_CORRELATION = 0.95
_NEWTON_STEPS = 6


def forward_selection(
    standard: np.ndarray, targets: np.ndarray, penalty: float, most: int, plainness: np.ndarray
) -> list[int]:
    """Add, one at a time, the column that most improves ridge logistic regressions of each class on the rest.

    Gains are weighed by `plainness`, so of columns that say nearly the same, the plainest is chosen.
    """
    labels = np.unique(targets)
    truths = [(targets == label).astype(float) for label in (labels[1:] if len(labels) == 2 else labels)]
    open_columns = standard.std(axis=0) > 0.5
    squares = standard**2
    chosen: list[int] = []
    while len(chosen) < most and open_columns.any():
        design = np.column_stack([np.ones(len(standard)), standard[:, chosen]])
        gains = plainness * sum(_gains(standard, squares, design, truth, penalty) for truth in truths)
        # Of equal columns, such as a lone slice's mean and maximum, the first has the plainest wording.
        best = int(np.argmax(open_columns & (gains >= np.max(gains, where=open_columns, initial=0) * (1 - 1e-9))))
        chosen.append(best)
        open_columns &= np.abs(standard[:, best] @ standard) / len(standard) < _REDUNDANT_CORRELATION
    return chosen or [0]


def _gains(
    standard: np.ndarray, squares: np.ndarray, design: np.ndarray, truth: np.ndarray, penalty: float
) -> np.ndarray:
    """Rao's score statistic for each column: its gain, without a fit for each."""
    ridge = np.diag([1e-9] + [penalty] * (design.shape[1] - 1))
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        fitted = (1 + np.tanh(design @ weights / 2)) / 2
        weighted = design.T * (fitted * (1 - fitted))
        curvature = weighted @ design + ridge
        weights += np.linalg.solve(curvature, design.T @ (truth - fitted) - ridge @ weights)
    shared = weighted @ standard
    unexplained = weighted[0] @ squares - (shared * np.linalg.solve(curvature, shared)).sum(axis=0)
    return ((truth - fitted) @ standard) ** 2 / (unexplained + penalty)
