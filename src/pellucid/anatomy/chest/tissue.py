"""The lungs sorted into aerated lung, ground glass, consolidation and emphysema, on an upright grid of one size."""

from functools import cached_property

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.finding import Lungs
from pellucid.core.images import Volume
from pellucid.core.threads import in_threads

SIDE = 192  # about 1.6 mm a pixel in an adult, and the sizes below follow the chest's
EMPHYSEMA_BELOW_HU = -950
CONSOLIDATION_ABOVE_HU = -300
ABOVE_AERATED_HU = 100
DENSEST_AERATED_HU = -800
# Logits.
_SUSPECT = -0.5
_POSSIBLE = -1.5
_PLAINLY_ABOVE_AERATED_HU = 200
_PATCH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
_VESSEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_PLEURA = np.ones((3, 3), np.uint8)
_SMALLEST_OPACITY = 12
_PERIPHERY = 13


class Tissue:
    """Each map is (slice, row, column), for the slices in `numbers`."""

    def __init__(self, volume: Volume, lungs: Lungs, jobs: int) -> None:
        self.lungs = lungs
        self.frame = lungs.maps.frame
        with_lung = np.flatnonzero(lungs.labels.any(axis=(1, 2)))
        self.numbers = range(with_lung[0], with_lung[-1] + 1)
        self.sides = self._sampled(lungs.labels)
        self.lung = self.sides > 0
        self.density = np.empty(self.lung.shape, np.float32)  # in HU, with the vessels taken out
        self.emphysema = np.empty_like(self.lung)

        def read(row: int) -> None:
            view = self.frame.view(volume.voxels[self.numbers[row]], SIDE, lungs.window.soft_tissue)
            view = cv2.GaussianBlur(lungs.window.hounsfield(view), (3, 3), 0.6)
            self.emphysema[row] = self.lung[row] & (view < EMPHYSEMA_BELOW_HU)
            self.density[row] = _without_vessels(view, self.lung[row])

        in_threads(read, range(len(self.numbers)), jobs)
        aerated = min(float(np.percentile(self.density[self.lung], 10)), DENSEST_AERATED_HU)
        self.opaque = self.lung & (self.density > aerated + ABOVE_AERATED_HU)

        def sift(row: int) -> None:
            opaque = self.opaque[row]
            density = self.density[row]
            number = self.numbers[row]
            disease = cv2.resize(lungs.maps.between(lungs.maps.disease, number), (SIDE, SIDE))
            dense = opaque & (density > aerated + _PLAINLY_ABOVE_AERATED_HU)
            opaque &= (disease > _SUSPECT) | _plain_patches(dense, disease > _POSSIBLE)
            if opaque.any():
                _, pieces, stats, _ = cv2.connectedComponentsWithStats(opaque.view(np.uint8))
                opaque &= (stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_OPACITY)[pieces]

        in_threads(sift, range(len(self.numbers)), jobs)
        self.consolidation = self.opaque & (self.density > CONSOLIDATION_ABOVE_HU)
        self.ground_glass = self.opaque & ~self.consolidation

    @cached_property
    def lobes(self) -> np.ndarray:
        assert self.lungs.lobes is not None
        return self._sampled(self.lungs.lobes)

    @cached_property
    def thirds(self) -> np.ndarray:
        """0 for the lowest third of the lungs' height, and 2 for the highest."""
        return ((np.arange(len(self.numbers)) + 0.5) * 3 // len(self.numbers))[:, None, None]

    @cached_property
    def peripheral(self) -> np.ndarray:
        """The hull of both lungs follows the ribs, and passes over the mediastinum."""
        near = np.zeros_like(self.lung)
        for row in np.flatnonzero(self.lung.any(axis=(1, 2))):
            points = np.concatenate(outlines(self.lung[row], cv2.RETR_EXTERNAL))
            hull = cv2.fillConvexPoly(np.zeros((SIDE, SIDE), np.uint8), cv2.convexHull(points), (1,))
            near[row] = cv2.distanceTransform(hull, cv2.DIST_L2, 5) <= _PERIPHERY
        return near

    def _sampled(self, labels: np.ndarray) -> np.ndarray:
        return np.stack([self.frame.sample(labels[number], SIDE) for number in self.numbers])


def outlines(mask: np.ndarray, mode: int = cv2.RETR_LIST) -> list[np.ndarray]:
    return [found[:, 0] for found in cv2.findContours(mask.view(np.uint8), mode, cv2.CHAIN_APPROX_SIMPLE)[0]]


def _plain_patches(dense: np.ndarray, suspect: np.ndarray) -> np.ndarray:
    """A wide, dense patch counts whole, even where the network suspects only a part of it."""
    _, patches = cv2.connectedComponents(cv2.morphologyEx(dense.view(np.uint8), cv2.MORPH_OPEN, _PATCH))
    return (patches > 0) & np.isin(patches, np.unique(patches[suspect]))


def _without_vessels(view: np.ndarray, lung: np.ndarray) -> np.ndarray:
    """The pleura blurs into the lung and would pass for ground glass, so the rim takes its values from within."""
    core = cv2.erode(lung.view(np.uint8), _PLEURA).astype(np.float32) + np.float32(1e-4)
    opened = cv2.morphologyEx(view, cv2.MORPH_OPEN, _VESSEL)
    opened[core < 1] = DENSEST_AERATED_HU
    return cv2.GaussianBlur(opened * core, (7, 7), 1.2) / cv2.GaussianBlur(core, (7, 7), 1.2)
