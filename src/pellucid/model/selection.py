"""Choosing few columns, no two of which say the same, and none of which is used against its own trend."""

from collections.abc import Sequence

import numpy as np

from pellucid.validation.scaling import Scaling

REDUNDANT_CORRELATION = 0.9


def forward_selection(
    standard: np.ndarray,
    ranked: np.ndarray,
    responses: np.ndarray,
    penalty: float,
    most: int,
    priority: np.ndarray,
    counted: np.ndarray,
    first_from: Sequence[np.ndarray] = (),
) -> list[int]:
    """Add, one at a time, the column that most improves ridge regressions of the (case, response) `responses`.

    `ranked` holds the columns' ranks. Gains are weighed by `priority`, so of columns that say nearly the same, the
    plainest is chosen. The best of each mask in `first_from` is taken before any other. Only `counted` columns
    count towards `most`.
    """
    responses = (responses - responses.mean(axis=0)) / responses.std(axis=0)
    ranked = ranked - ranked.mean(axis=0, dtype=float)
    covariances = standard.T @ responses
    # A trend that the ranks contradict rests on a few outliers.
    trends = np.sign(covariances) * (np.sign(covariances) == np.sign(ranked.T @ responses))
    open_columns = (standard.std(axis=0) > 1e-3) & (priority > 0)
    lengths = [np.sqrt(np.einsum("ij,ij->j", columns, columns)) for columns in (standard, ranked)]
    pools = list(first_from)
    chosen: list[int] = []
    products = np.empty((0, standard.shape[1]))  # of each chosen column with every column
    while pools or counted[chosen].sum() < most:
        explained = np.linalg.solve(products[:, chosen] + penalty * np.eye(len(chosen)), products)
        with_residuals = covariances - explained.T @ covariances[chosen]
        unexplained = lengths[0] ** 2 - (explained * products).sum(axis=0)
        gains = priority * (np.maximum(with_residuals * trends, 0) ** 2).sum(axis=1) / (unexplained + penalty)
        pool = pools.pop(0) if pools else None
        candidates = open_columns & (gains > 0) & (True if pool is None else pool)
        if not candidates.any():
            if pool is None:
                break
            continue
        # Of equal columns, such as a lone slice's mean and maximum, the first has the plainest wording.
        best = int(np.argmax(candidates & (gains >= gains[candidates].max() * (1 - 1e-9))))
        chosen.append(best)
        products = np.vstack([products, standard[:, best] @ standard])
        for product, length in zip((products[-1], ranked[:, best] @ ranked), lengths, strict=True):
            open_columns &= np.abs(product) < REDUNDANT_CORRELATION * length * length[best]
    return chosen


def has_trend(columns: np.ndarray, responses: np.ndarray) -> bool:
    """Whether some column goes with some response more than chance explains, by two standard errors."""
    standard = Scaling.fit(columns).apply(columns)
    correlations = standard.T @ (responses - responses.mean(axis=0)) / responses.std(axis=0) / len(responses)
    return bool(np.abs(correlations).max() > 2 / np.sqrt(len(responses)))
