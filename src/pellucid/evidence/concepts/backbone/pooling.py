"""From a region's feature maps to the few numbers that a reader needs, and back to a map."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from scipy.special import expit

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.feature_maps import Backbones, FeatureMaps
from pellucid.anatomy.photo_view import PhotoView
from pellucid.core.extras import require_extra
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features

_QUIETEST = 0.05
_LEAST_EXTENT = 1e-3


@dataclass(frozen=True, eq=False)
class PooledFeatures:
    anatomy: Anatomy
    backbones: tuple[str, ...] = ()  # beside the anatomy's own network
    extra: Backbones | None = None
    # (feature and bias, map): linear maps of where concepts lie, beyond the network's own structures.
    finders: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    @classmethod
    def on(cls, anatomy: Anatomy, backbones: Sequence[str], arrays: Mapping[str, np.ndarray] | None = None) -> Self:
        """The backbones are pretrained, unless `arrays` holds their weights."""
        if not backbones:
            return cls(anatomy)
        require_extra("concepts", f"The backbone {backbones[0]}")
        from pellucid.networks.extra_backbones import ExtraBackbones

        return cls(anatomy, tuple(backbones), ExtraBackbones(backbones, arrays))

    @cached_property
    def extractor(self) -> Extractor:
        finders = hashlib.sha256(self.finders.tobytes()).hexdigest()
        key = f"pooled maps {self.anatomy} {self.extra and self.extra.checksum} {finders}"
        return Extractor(key, self._extract, self.extra.device_name if self.extra else None)

    def view(self, subject: Subject) -> PhotoView:
        return subject.once(self.anatomy.photo_view)

    def cuts(self, subject: Subject) -> list[FeatureMaps]:
        return subject.once(self.anatomy.feature_maps, self.extra)

    def places(self, cut: FeatureMaps) -> np.ndarray:
        """(map, row, column): the probability of each structure, and then of each finder's."""
        if not self.finders.size:
            return expit(cut.structures)
        found = (cut.cells() @ self.finders[:-1] + self.finders[-1]).T.reshape(-1, *cut.region.shape)
        return expit(np.concatenate([cut.structures, found]))

    def _extract(self, subject: Subject) -> Features:
        cuts = self.cuts(subject)
        extents = np.log(np.mean([cut.mean(self.places(cut)) for cut in cuts], axis=0) + _LEAST_EXTENT)
        arrays = {"features": _pooled(cuts)[0].astype(np.float16), "extents": extents}
        # The two finest depths are enough to tell an unfamiliar image.
        return Features(arrays, facts={"doubts": self.view(subject).doubts, "fine": sum(map(len, cuts[0].depths[:2]))})


def _pooled(cuts: Sequence[FeatureMaps]) -> tuple[np.ndarray, np.ndarray]:
    """With each feature's slope against the mean that it is made from.

    A mean of squares lets a small, strong structure count. The logarithm and the root keep a few large features
    from drowning the rest.
    """
    squares = np.mean([np.concatenate([cut.mean(depth**2) for depth in cut.depths]) for cut in cuts], axis=0)
    strengths = np.sqrt(squares) + _QUIETEST
    means = [np.concatenate([cut.mean(depth) for depth in cut.extra]) for cut in cuts if cut.extra]
    roots = np.cbrt(np.mean(means, axis=0)) if means else np.zeros(0)
    # A root's true slope is endless at 0, where a feature says least.
    steepness = [2 * strengths**2, 3 * (roots**2 + np.median(roots**2)) if len(roots) else roots]
    return np.concatenate([np.log(strengths), roots]), 1 / np.concatenate(steepness)


def local_scores(cuts: Sequence[FeatureMaps], weights: np.ndarray) -> list[np.ndarray]:
    """By cut, (output, row, column): how far each cell pulls `features @ weights`, to first order."""
    slopes = weights * _pooled(cuts)[1][:, None]
    boost = len(cuts) / max(sum(bool(cut.extra) for cut in cuts), 1)  # since the maps are averaged over all cuts
    scores = []
    for cut in cuts:
        total = np.zeros((weights.shape[1], *cut.region.shape), np.float32)
        start = 0
        for maps in (*(depth**2 for depth in cut.depths), *(depth * boost for depth in cut.extra)):
            pull = np.tensordot(slopes[start : start + len(maps)].T, maps, 1).astype(np.float32)
            pull -= cut.mean(pull)[:, None, None]
            total += [cv2.resize(part, cut.region.shape[::-1]) for part in pull]
            start += len(maps)
        scores.append(total)
    return scores
