"""The lungs sorted into aerated lung, ground glass, consolidation and emphysema, on an upright grid of one size."""

from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT, Lungs, slice_step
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
_SURE = 1.2
_SURE_IF_DENSE = 3.0
_PLAINLY_ABOVE_AERATED_HU = 200
_DENSE_ABOVE_HU = -500
_PLAIN_CORE_MM3 = 15_000
_PIXEL_MM = 1.6
_THICKEST_MM = 10  # that a slice is taken to be, however far apart they lie
_BLUR_MM = 4.5
_DIAPHRAGM_MM = 10  # it slopes and moves, so its blur reaches further
NOISY_HU = 60
# Corners join within a slice, and only faces across slices.
TOUCHING = ndimage.generate_binary_structure(3, 1) | (np.arange(3) == 1)[:, None, None]
_PATCH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
_VESSEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_PLEURA = np.ones((3, 3), np.uint8)
_SMALLEST_OPACITY = 12
_PERIPHERY = 13


class Tissue:
    """Each map is (slice, row, column), for the slices in `numbers`."""

    def __init__(self, volume: Volume, lungs: Lungs, jobs: int, edition: int) -> None:
        self.volume = volume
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

        self.suspicion = np.empty(self.lung.shape, np.float32)  # the network's logits of disease

        def sift(row: int) -> None:
            opaque = self.opaque[row]
            density = self.density[row]
            number = self.numbers[row]
            disease = self.suspicion[row] = cv2.resize(lungs.maps.between(lungs.maps.disease, number), (SIDE, SIDE))
            dense = opaque & (density > aerated + _PLAINLY_ABOVE_AERATED_HU)
            opaque &= (disease > _SUSPECT) | _plain_patches(dense, disease > _POSSIBLE)
            if opaque.any():
                _, pieces, stats, _ = cv2.connectedComponentsWithStats(opaque.view(np.uint8))
                opaque &= (stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_OPACITY)[pieces]

        in_threads(sift, range(len(self.numbers)), jobs)
        if edition > 1:
            self.opaque &= self._is_disease()
        self.consolidation = self.opaque & (self.density > CONSOLIDATION_ABOVE_HU)
        self.ground_glass = self.opaque & ~self.consolidation

    def ranked_side(self, rank: int) -> np.ndarray:
        """0 for the less involved lung, and 1 for the other."""
        sides = [self.sides == side for side in (RIGHT, LEFT)]
        return sorted(sides, key=lambda side: np.count_nonzero(self.opaque & side) / (np.count_nonzero(side) + 1))[rank]

    @cached_property
    def low_attenuation_percent(self) -> float:
        """In the scan's own voxels, as the field counts it. Heavy noise alone would pass the limit, so is smoothed."""
        low = 0
        for number in self.numbers:
            values = self.lungs.window.hounsfield(self.volume.voxels[number].astype(np.float32))
            if self.noise > NOISY_HU:
                values = cv2.GaussianBlur(values, (0, 0), self.noise / 80)
            low += int(np.count_nonzero((values < EMPHYSEMA_BELOW_HU) & (self.lungs.labels[number] > 0)))
        return 100 * low / np.count_nonzero(self.lungs.labels)

    @cached_property
    def noise(self) -> float:
        """A standard deviation, from the differences between neighbours in the lung's fullest slice."""
        number = self.numbers[int(self.lung.sum(axis=(1, 2)).argmax())]
        steps = np.diff(self.volume.voxels[number].astype(np.float32))[self.lungs.labels[number, :, 1:] > 0]
        return float(np.median(np.abs(steps)) / 0.954)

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

    def _is_disease(self) -> np.ndarray:
        """An opacity needs a core that is clear of the wall's and the diaphragm's blur, and plain to the network.

        A dense one may be the hilum's vessels, or fat beside the lung, so its core must be plainer, or large.
        """
        step = slice_step(self.volume)
        above = int(_BLUR_MM // step)
        below = int(_DIAPHRAGM_MM // step) if self.volume.geometry.plane == "axial" else above
        inner = np.stack([cv2.erode(lung.view(np.uint8), _VESSEL) for lung in self.lung])
        core = ndimage.minimum_filter1d(inner, below + 1 + above, axis=0, origin=(below - above) // 2) > 0
        parts, count = ndimage.label(self.opaque, TOUCHING)
        owners = parts[self.opaque]
        surest = np.full(count + 1, -np.inf)
        np.maximum.at(surest, owners, np.where(core, self.suspicion, -np.inf)[self.opaque])
        is_dense = np.bincount(owners, np.sign(self.density[self.opaque] - _DENSE_ABOVE_HU), count + 1) > 0
        cores = np.bincount(parts[core], minlength=count + 1) * min(step, _THICKEST_MM) * _PIXEL_MM**2
        return ((surest > np.where(is_dense, _SURE_IF_DENSE, _SURE)) | (cores > _PLAIN_CORE_MM3))[parts]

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
