"""The places that count for nothing, since a reader has rejected the pattern that lies there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Protocol, runtime_checkable

import numpy as np
from scipy import ndimage

from pellucid.core.cases import Case
from pellucid.core.threads import in_threads
from pellucid.evidence.patches.codebook import Codebook, memberships
from pellucid.evidence.patches.features import PatchFeatures, weights_in
from pellucid.evidence.patches.grafts import Graft, peak_of
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Features, Runner

# A patch sees its neighbours, so those beside a rejected pattern are dropped with it.
_DROPPED = 5
_PLANTED = 12  # pictures for each rejected pattern


@dataclass(frozen=True, eq=False)
class Rejection(Codebook):
    """The patterns' own codebook, for another source that reads the same patches."""

    rejected: np.ndarray  # centres' numbers

    def weights_in(self, features: Features) -> np.ndarray:
        return kept_weights(features.arrays["inside"], self._belonging(features), self.rejected.tolist())

    def planted(
        self, patches: PatchFeatures, cases: Sequence[Case], found: Sequence[Features], runner: Runner
    ) -> list[tuple[Features, Features]]:
        """Pictures that lack a rejected pattern, before and after one of its strongest places is copied in."""
        shares = np.stack([weights_in(item) @ self._belonging(item) for item in found])
        ranked = shares.argsort(axis=0, kind="stable")

        def plant(trial: tuple[int, int]) -> tuple[Features, Features]:
            centre, rank = trial
            donor, host = ranked[[-1 - rank, rank], centre]
            inside = found[donor].arrays["inside"]
            place = peak_of(self._belonging(found[donor])[:, centre].reshape(inside.shape) * inside)
            graft = Graft.of(patches.cut(Subject(cases[donor])), place, patches.cut(Subject(cases[host])))
            return found[host], patches.of_graft(graft.cut, runner)

        return in_threads(plant, list(product(self.rejected, range(min(_PLANTED, len(cases) // 4)))), runner.jobs)

    def _belonging(self, features: Features) -> np.ndarray:
        return memberships(self.embed(features), self.centres)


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
