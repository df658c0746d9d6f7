"""Choosing few columns, no two of which say the same, and none of which is used against its own trend."""

from collections.abc import Sequence

import numpy as np

from pellucid.validation.scaling import Scaling

REDUNDANT_CORRELATION = 0.9
_NEWTON_STEPS = 6


def forward_selection(
    standard: np.ndarray,
    ranked: np.ndarray,
    targets: np.ndarray,
    penalty: float,
    most: int,
    plainness: np.ndarray,
    counted: np.ndarray,
    first_from: Sequence[np.ndarray] = (),
) -> list[int]:
    """Add, one at a time, the column that most improves ridge logistic regressions of each class on the rest.

    `ranked` holds the columns' ranks. Gains are weighed by `plainness`, so of columns that say nearly the same, the
    plainest is chosen. The best of each mask in `first_from` is taken before any other. Only `counted` columns
    count towards `most`.
    """
    labels = np.unique(targets)
    truths = [(targets == label).astype(float) for label in (labels[1:] if len(labels) == 2 else labels)]
    ranked = ranked - ranked.mean(axis=0, dtype=float)
    trends = [np.sign((truth - truth.mean()) @ standard) for truth in truths]
    # A trend that the ranks contradict rests on a few outliers.
    trends = [
        trend * (trend == np.sign((truth - truth.mean()) @ ranked)) for trend, truth in zip(trends, truths, strict=True)
    ]
    open_columns = (standard.std(axis=0) > 1e-3) & (plainness > 0)
    squares, pools = standard**2, list(first_from)
    lengths = [np.sqrt(np.einsum("ij,ij->j", columns, columns)) for columns in (standard, ranked)]
    chosen: list[int] = []
    while pools or counted[chosen].sum() < most:
        design = np.column_stack([np.ones(len(standard)), standard[:, chosen]])
        gains = plainness * sum(
            _gains(standard, squares, design, truth, trend, penalty)
            for truth, trend in zip(truths, trends, strict=True)
        )
        pool = pools.pop(0) if pools else None
        candidates = open_columns & (gains > 0) & (True if pool is None else pool)
        if not candidates.any():
            if pool is None:
                break
            continue
        # Of equal columns, such as a lone slice's mean and maximum, the first has the plainest wording.
        best = int(np.argmax(candidates & (gains >= gains[candidates].max() * (1 - 1e-9))))
        chosen.append(best)
        for columns, length in zip((standard, ranked), lengths, strict=True):
            open_columns &= np.abs(columns[:, best] @ columns) < REDUNDANT_CORRELATION * length * length[best]
    return chosen


def has_trend(columns: np.ndarray, targets: np.ndarray) -> bool:
    """Whether some class has more of some column than chance explains, by two standard errors."""
    standard = Scaling.fit(columns).apply(columns)
    truths = np.eye(targets.max() + 1)[targets]
    correlations = standard.T @ (truths - truths.mean(axis=0)) / truths.std(axis=0) / len(targets)
    return bool(np.abs(correlations).max() > 2 / np.sqrt(len(targets)))


def _gains(
    standard: np.ndarray, squares: np.ndarray, design: np.ndarray, truth: np.ndarray, trend: np.ndarray, penalty: float
) -> np.ndarray:
    """Rao's score statistic for each column: its gain, without a fit for each. It is 0 against the trend."""
    ridge = np.diag([1e-9] + [penalty] * (design.shape[1] - 1))
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        fitted = (1 + np.tanh(design @ weights / 2)) / 2
        weighted = design.T * (fitted * (1 - fitted))
        curvature = weighted @ design + ridge
        weights += np.linalg.solve(curvature, design.T @ (truth - fitted) - ridge @ weights)
    shared = weighted @ standard
    unexplained = weighted[0] @ squares - (shared * np.linalg.solve(curvature, shared)).sum(axis=0)
    return np.maximum(((truth - fitted) @ standard) * trend, 0) ** 2 / (unexplained + penalty)
