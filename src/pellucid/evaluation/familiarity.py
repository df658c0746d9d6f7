"""How far a case lies from the training data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.wording import amount
from pellucid.evaluation.splits import Fold

_MOST_DIRECTIONS = 48
_LEAST_VARIANCE = 0.05
_FAMILIAR_SHARE = 0.985
_PREFIX = "familiarity."


@dataclass(frozen=True, eq=False)
class Familiarity:
    """A Gaussian with a few main directions and one variance for the rest. It holds no single case."""

    mean: np.ndarray
    deviation: np.ndarray
    directions: np.ndarray
    variances: np.ndarray  # along each direction, then of the rest
    limit: np.ndarray

    def distance(self, vectors: np.ndarray) -> np.ndarray:
        standard = (vectors - self.mean) / self.deviation
        along = (standard @ self.directions.T) ** 2
        rest = np.maximum((standard**2).sum(axis=-1) - along.sum(axis=-1), 0)
        return np.sqrt((along / self.variances[:-1]).sum(axis=-1) + rest / self.variances[-1])

    def doubt(self, vector: np.ndarray) -> str:
        """Why the case needs review, or nothing."""
        excess = float(self.distance(vector) / self.limit)
        if excess <= 1:
            return ""
        return (
            f"The image is unlike the training data (at {amount(excess)} times the limit for familiar cases), "
            "so the decision and its probability should not be relied on."
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {_PREFIX + name: np.asarray(array) for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Familiarity":
        return cls(**{name: arrays[_PREFIX + name] for name in cls.__dataclass_fields__})


def fit_familiarity(vectors: np.ndarray, folds: list[Fold]) -> Familiarity:
    """The limit comes from held-out distances, since fitted cases always look closer than new ones."""
    held_out = np.concatenate([_gaussian(vectors[fitted]).distance(vectors[held]) for fitted, held in folds])
    limit = max(float(np.quantile(held_out, _FAMILIAR_SHARE, method="higher")), 1.0)
    return replace(_gaussian(vectors), limit=np.array(limit))


def _gaussian(vectors: np.ndarray) -> Familiarity:
    mean, deviation = vectors.mean(axis=0, dtype=np.float64), vectors.std(axis=0, dtype=np.float64)
    # A value that hardly varies in training must not make every new case an outlier.
    deviation = np.maximum(deviation, max(0.1 * float(np.median(deviation)), 1e-6))
    _, singular, directions = np.linalg.svd((vectors - mean) / deviation, full_matrices=False)
    kept = min(_MOST_DIRECTIONS, vectors.shape[1], len(vectors) // 5)
    variances = singular**2 / len(vectors)
    rest = variances[kept:].sum() / max(vectors.shape[1] - kept, 1)
    variances = np.maximum(np.append(variances[:kept], rest), _LEAST_VARIANCE)
    return Familiarity(mean, deviation, directions[:kept], variances, np.array(np.inf))
