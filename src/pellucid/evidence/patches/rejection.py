"""The places that count for nothing, since a reader has rejected the pattern that lies there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import ndimage

from pellucid.evidence.patches.codebook import Codebook, memberships
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.runtime.runner import Features

# A patch sees its neighbours, so those beside a rejected pattern are dropped with it.
_DROPPED = 5


@dataclass(frozen=True, eq=False)
class Rejection(Codebook):
    """The patterns' own codebook, for another source that reads the same patches."""

    rejected: np.ndarray  # centres' numbers

    def weights_in(self, features: Features) -> np.ndarray:
        belonging = memberships(self.embed(features), self.centres)
        return kept_weights(features.arrays["inside"], belonging, self.rejected.tolist())


@runtime_checkable
class HasRejection(Protocol):
    """A source that a reader has revised."""

    @property
    def features(self) -> PatchFeatures: ...

    @property
    def rejection(self) -> Rejection: ...


def kept_weights(inside: np.ndarray, belonging: np.ndarray, rejected: Sequence[int]) -> np.ndarray:
    """Each patch's part in the region, less the places of the rejected centres. `belonging` is (patch, centre)."""
    if len(rejected):
        shown = np.minimum(2 * belonging[:, list(rejected)].sum(axis=1), 1).reshape(inside.shape)
        inside = inside * (1 - ndimage.maximum_filter(shown * (inside > 0), _DROPPED))
    return inside.ravel() / max(inside.sum(), 1e-6)
