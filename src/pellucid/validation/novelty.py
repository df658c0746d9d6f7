"""How far a case lies from the training data."""

from dataclasses import dataclass, replace

import numpy as np

from pellucid.validation.folds import Fold

_MOST_DIRECTIONS = 48
_LEAST_VARIANCE = 0.05
_FAMILIAR_SHARE = 0.985
UNFAMILIAR = "The image is unlike the training data, so the decision and its probability should not be relied on."


@dataclass(frozen=True, eq=False)
class Novelty:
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

    def excess(self, vector: np.ndarray) -> float:
        """Above 1 for an unfamiliar case."""
        return float(self.distance(vector) / self.limit)

    def doubt(self, vector: np.ndarray) -> str:
        """Why the case needs review, or nothing."""
        return UNFAMILIAR if self.excess(vector) > 1 else ""


def fit_novelty(vectors: np.ndarray, folds: list[Fold], margin: float = 1.0) -> Novelty:
    """The limit comes from held-out distances, since fitted cases always look closer than new ones."""
    held_out = np.concatenate([_gaussian(vectors[fitted]).distance(vectors[held]) for fitted, held in folds])
    limit = max(float(np.quantile(held_out, _FAMILIAR_SHARE, method="higher")), 1.0)
    return replace(_gaussian(vectors), limit=np.array(limit * margin))


def _gaussian(vectors: np.ndarray) -> Novelty:
    from sklearn.decomposition import PCA

    mean = vectors.mean(axis=0, dtype=np.float64)
    deviation = vectors.std(axis=0, dtype=np.float64)
    # A value that hardly varies in training must not make every new case an outlier.
    deviation = np.maximum(deviation, max(0.1 * float(np.median(deviation)), 1e-6))
    standard = (vectors - mean) / deviation
    kept = min(_MOST_DIRECTIONS, vectors.shape[1], len(vectors) // 5)
    directions = np.empty((0, vectors.shape[1]))
    if kept and standard.any():
        directions = PCA(kept, random_state=0).fit(standard).components_
    along = ((standard @ directions.T) ** 2).mean(axis=0)
    rest = ((standard**2).mean(axis=0).sum() - along.sum()) / max(vectors.shape[1] - len(along), 1)
    return Novelty(mean, deviation, directions, np.maximum(np.append(along, rest), _LEAST_VARIANCE), np.array(np.inf))
