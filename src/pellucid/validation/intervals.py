"""95% intervals that hold on small samples, and where a patient has several cases.

Each is Clopper and Pearson's exact interval, at the number of independent cases that would give the figure's variance
between patients (Korn and Graubard, 1998). Resampling would not do: five positives that were all found give a thousand
resamples in which all were found.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.results import Estimate

TAIL = 0.025


@dataclass(frozen=True, eq=False)
class Statistic:
    """A figure, with what its interval needs. It is NaN where the cases do not define it."""

    value: float
    influence: np.ndarray  # each patient's part in its error, so that the squares sum to its variance
    patients: float  # how many it rests on
    bias: float = 0.0  # how far noise alone raises it
    limits: tuple[float, float] | None = None  # of a figure that is no share, whose interval is then Student's

    @property
    def variance(self) -> float:
        """As if one more patient had been unlike the rest, since a few who agree do not show that all would."""
        return float(self.influence @ self.influence) + (self.limits is None) / self.patients**2


UNDEFINED = Statistic(np.nan, np.zeros(0), 1)


def by_patient(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The sum over each patient's cases. `groups` has a number for each case's patient."""
    return np.bincount(groups, values)


def patient_count(rows: np.ndarray, groups: np.ndarray) -> float:
    """Kish's count of the patients among these rows, which is lower where a few of them have most of the cases."""
    sizes = by_patient(rows, groups)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def mean_over(rows: np.ndarray, values: np.ndarray, groups: np.ndarray) -> Statistic:
    """The mean of values between 0 and 1, over the cases where `rows` is true."""
    if not rows.any():
        return UNDEFINED
    mean = float(values[rows].mean())
    errors = np.where(rows, values - mean, 0) / rows.sum()
    return Statistic(mean, by_patient(errors, groups), patient_count(rows, groups))


def of_means(
    formula: Callable[..., np.ndarray], columns: Sequence[np.ndarray], groups: np.ndarray, limits: tuple[float, float]
) -> Statistic:
    """A formula of the columns' means, with the jackknife's variance over patients."""
    sums = np.array([by_patient(column, groups) for column in columns])
    sizes = np.bincount(groups)
    with np.errstate(all="ignore"):
        value = float(formula(*sums.sum(axis=1) / len(groups)))
        without_each = formula(*(sums.sum(axis=1, keepdims=True) - sums) / (len(groups) - sizes))
    if not np.isfinite(value):
        return UNDEFINED
    influence = np.nan_to_num(value - without_each, nan=1e9, posinf=1e9, neginf=-1e9)
    return Statistic(value, influence, patient_count(np.ones(len(groups)), groups), limits=limits)


def average(statistics: Sequence[Statistic]) -> Statistic:
    """Of those that are defined."""
    known = [item for item in statistics if not np.isnan(item.value)]
    if not known:
        return UNDEFINED
    value = float(np.mean([item.value for item in known]))
    influence = np.mean([item.influence for item in known], axis=0)
    patients = len(known) ** 2 / sum(1 / item.patients for item in known)
    return Statistic(value, influence, min(patients, len(influence)))


def interval(statistic: Statistic) -> Estimate:
    from scipy.stats import beta

    if np.isnan(statistic.value):
        return Estimate(None)
    if statistic.limits:
        return _student(statistic, *statistic.limits)
    value = min(statistic.value, 1.0)
    # For a share of cases from different patients, this is their number.
    size = (value * (1 - value) + 1 / statistic.patients) / statistic.variance
    hits = value * size
    misses = size - hits
    low = beta.ppf(TAIL, hits, misses + 1) if hits > 0 else 0.0
    high = beta.isf(TAIL, hits + 1, misses) if misses > 0 else 1.0
    return Estimate(value, max(float(low) - statistic.bias, 0.0), float(high))


def difference(one: Statistic, other: Statistic) -> Estimate:
    """The first less the second, on the same patients: a paired t interval, with a correction for continuity."""
    value = one.value - other.value
    if np.isnan(value):
        return Estimate(None)
    patients = min(one.patients, other.patients)
    paired = Statistic(value, one.influence - other.influence, patients, limits=one.limits)
    return _student(paired, -np.inf, np.inf) if one.limits else _student(paired, -1.0, 1.0, 0.5 / patients)


def _student(statistic: Statistic, least: float, most: float, more: float = 0.0) -> Estimate:
    from scipy.stats import t

    margin = float(t.isf(TAIL, statistic.patients) * np.sqrt(statistic.variance)) + more
    return Estimate(statistic.value, max(statistic.value - margin, least), min(statistic.value + margin, most))
