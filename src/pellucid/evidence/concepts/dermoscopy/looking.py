"""From a lesion's views to the few numbers that a reader needs, and back to a map."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from pellucid.evidence.concepts.dermoscopy.sights import CELLS, Beside, Sight, sights_of
from pellucid.evidence.observing import Observer
from pellucid.evidence.skin.view import skin_view
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement

_QUIETEST = 0.05
_LEAST_EXTENT = 1e-3
APPEARANCE = slice(0, 320)  # the two finer depths, which are enough to tell an unfamiliar image


@dataclass(frozen=True, eq=False)
class Looking:
    """`finders` are (feature and bias, map): linear maps of where structures lie, beyond the network's own five."""

    beside: Beside | None = None
    beside_key: str = ""
    finders: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    @cached_property
    def observer(self) -> Observer:
        digest = hashlib.sha256(self.finders.tobytes()).hexdigest()
        return Observer(
            f"dermoscopy {self.beside_key} {digest}", self._observe, self.beside.device_name if self.beside else None
        )

    def sights(self, subject: Subject) -> list[Sight]:
        return subject.once(sights_of, self.beside)

    def places(self, sight: Sight) -> np.ndarray:
        """(map, row, column): the probability of each structure, and then of each finder's."""
        odds = sight.structures
        if self.finders.size:
            odds = np.concatenate(
                [odds, (sight.cells() @ self.finders[:-1] + self.finders[-1]).T.reshape(-1, CELLS, CELLS)]
            )
        return logistic(odds)

    def _observe(self, subject: Subject) -> Measurement:
        sights = self.sights(subject)
        extents = np.log(np.mean([sight.mean(self.places(sight)) for sight in sights], axis=0) + _LEAST_EXTENT)
        arrays = {"features": _features(sights)[0].astype(np.float16), "extents": extents}
        return Measurement(arrays, facts={"doubts": subject.once(skin_view).doubts})


def logistic(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _features(sights: Sequence[Sight]) -> tuple[np.ndarray, np.ndarray]:
    """With each one's slope against the mean that it is made from.

    A mean of squares lets a small, strong structure count. The logarithm and the root keep a few large features
    from drowning the rest.
    """
    squares = np.mean([np.concatenate([sight.mean(depth**2) for depth in sight.features]) for sight in sights], axis=0)
    means = np.concatenate([[], *(sights[0].mean(depth) for depth in sights[0].beside)])
    strengths, roots = np.sqrt(squares) + _QUIETEST, np.cbrt(means)
    # A root's true slope is endless at 0, where a feature says least.
    steepness = [2 * strengths**2, 3 * (roots**2 + np.median(roots**2)) if len(roots) else roots]
    return np.concatenate([np.log(strengths), roots]), 1 / np.concatenate(steepness)


def local_scores(sights: Sequence[Sight], weights: np.ndarray) -> list[np.ndarray]:
    """By view, (output, row, column): how far each cell pulls `features @ weights`, to first order."""
    slopes, scores = weights * _features(sights)[1][:, None], []
    for sight in sights:
        total, start = np.zeros((weights.shape[1], CELLS, CELLS), np.float32), 0
        for maps, times in [
            *((depth**2, 1) for depth in sight.features),
            *((depth, len(sights)) for depth in sight.beside),
        ]:
            pull = np.tensordot(slopes[start : start + len(maps)].T, maps, 1).astype(np.float32)
            pull -= sight.mean(pull)[:, None, None]
            total += times * np.array([cv2.resize(part, (CELLS, CELLS)) for part in pull])
            start += len(maps)
        scores.append(total)
    return scores
