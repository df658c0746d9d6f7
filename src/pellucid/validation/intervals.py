"""95% intervals that hold on small samples, and where a patient has several cases.

Each is Clopper and Pearson's exact interval, at the number of independent cases that would give the figure's variance
between patients (Korn and Graubard, 1998). Resampling would not do: five positives that were all found give a thousand
resamples in which all were found.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.results import Estimate

TAIL = 0.025


@dataclass(frozen=True, eq=False)
class Statistic:
    """A figure between 0 and 1, with what its interval needs. It is NaN where the cases do not define it."""

    value: float
    influence: np.ndarray  # each patient's part in its error, so that the squares sum to its variance
    patients: float  # how many it rests on
    bias: float = 0.0  # how far noise alone raises it

    @property
    def variance(self) -> float:
        """As if one more patient had been unlike the rest, since a few who agree do not show that all would."""
        return float(self.influence @ self.influence) + 1 / self.patients**2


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
    from scipy.stats import t

    value = one.value - other.value
    if np.isnan(value):
        return Estimate(None)
    paired = Statistic(value, one.influence - other.influence, min(one.patients, other.patients))
    margin = float(t.isf(TAIL, paired.patients) * np.sqrt(paired.variance)) + 0.5 / paired.patients
    return Estimate(value, max(value - margin, -1.0), min(value + margin, 1.0))
