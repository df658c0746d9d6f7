"""Putting columns of values on one scale."""

from dataclasses import dataclass

import numpy as np

_SKEWED = 0.75


@dataclass(frozen=True, eq=False)
class Scaling:
    """log(1 + x) for skewed amounts, then standard scores. A blank, NaN, counts as the mean."""

    logged: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, may_log: np.ndarray | bool = True, must_log: np.ndarray | bool = False) -> Scaling:
        known = ~np.isnan(values)
        counts = np.maximum(known.sum(axis=0), 1)

        def centred(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            mean = columns.sum(axis=0) / counts
            offsets = columns - mean
            offsets *= known
            return offsets, mean, np.sqrt(np.einsum("ij,ij->j", offsets, offsets) / counts)

        values = np.where(known, values, 0.0)
        offsets, _, deviation = centred(values)
        third = np.einsum("ij,ij,ij->j", offsets, offsets, offsets) / counts
        del offsets  # as large as the whole table
        logged = may_log & (must_log | (third > _SKEWED * deviation**3)) & (values.min(axis=0) >= 0)
        _, mean, deviation = centred(_logged(values, logged))
        # Rounding noise in a constant column must not be blown up into evidence.
        return cls(logged, mean, np.where(deviation > 1e-9 * np.maximum(np.abs(mean), 1), deviation, 1.0))

    def apply(self, values: np.ndarray) -> np.ndarray:
        standard = _logged(values, self.logged)
        standard -= self.mean
        standard /= self.deviation
        standard[np.isnan(standard)] = 0
        return standard

    def take(self, columns: np.ndarray) -> Scaling:
        return Scaling(self.logged[columns], self.mean[columns], self.deviation[columns])


def _logged(values: np.ndarray, logged: np.ndarray) -> np.ndarray:
    result = np.array(values, dtype=float)
    result[..., logged] = np.log1p(np.maximum(result[..., logged], 0))
    return result
