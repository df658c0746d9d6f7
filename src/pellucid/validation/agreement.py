"""The metrics of grades, numbers and survival. `groups` has a number for each case's patient."""

import numpy as np

from pellucid.validation.intervals import UNDEFINED, Statistic, by_patient, of_means, patient_count

_PAIRS_AT_ONCE = 4_000_000


def quadratic_kappa(truth: np.ndarray, found: np.ndarray, groups: np.ndarray) -> Statistic:
    """Cohen's kappa with quadratic weights, of grades counted from 0."""

    def formula(gaps: np.ndarray, squares: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return 1 - gaps / (squares - 2 * one * other)

    return of_means(formula, [(truth - found) ** 2, truth**2 + found**2, truth, found], groups, (-1.0, 1.0))


def mean_absolute_error(truth: np.ndarray, found: np.ndarray, groups: np.ndarray) -> Statistic:
    return of_means(np.asarray, [np.abs(truth - found)], groups, (0.0, np.inf))


def pearson(truth: np.ndarray, found: np.ndarray, groups: np.ndarray) -> Statistic:
    if not (np.ptp(truth) and np.ptp(found)):
        return UNDEFINED

    def formula(x: np.ndarray, y: np.ndarray, xx: np.ndarray, yy: np.ndarray, xy: np.ndarray) -> np.ndarray:
        return (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y))

    x = truth - truth.mean()
    y = found - found.mean()
    return of_means(formula, [x, y, x * x, y * y, x * y], groups, (-1.0, 1.0))


def concordance(scores: np.ndarray, times: np.ndarray, events: np.ndarray, groups: np.ndarray) -> Statistic:
    """Harrell's: of the pairs in which one event is known to come first, the share where that case scores higher.

    Equal scores count half. A case that was last seen at the time of another's event counts as outlasting it.
    """
    pairs = np.zeros(len(scores))  # that each case is in
    right = np.zeros(len(scores))
    firsts = np.flatnonzero(events)
    for rows in np.array_split(firsts, 1 + len(firsts) * len(scores) // _PAIRS_AT_ONCE):
        is_pair = (times[rows, None] < times) | ((times[rows, None] == times) & ~events)
        credit = is_pair * (1 + np.sign(scores[rows, None] - scores)) / 2
        for total, found in ((pairs, is_pair), (right, credit)):
            total += found.sum(axis=0)
            total[rows] += found.sum(axis=1)
    if not pairs.any():
        return UNDEFINED
    value = float(right.sum() / pairs.sum())
    influence = by_patient(2 * (right - value * pairs) / pairs.sum(), groups)
    return Statistic(value, influence, patient_count(events, groups))
