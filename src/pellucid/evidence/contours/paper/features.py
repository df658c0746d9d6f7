"""The paper preset's features of a scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.anatomy.forms import Scale
from pellucid.anatomy.grey import grey_window, to_grey
from pellucid.anatomy.outlines import borders
from pellucid.anatomy.scan_picture import MOST_DRAWN, slices_to_draw
from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume
from pellucid.core.variables import Variable
from pellucid.evidence.contours.paper.catalogue import STATISTICS, catalogue_for
from pellucid.evidence.contours.paper.filters import SOURCES, planes_and_cuts
from pellucid.evidence.contours.paper.kernel import trace_filters
from pellucid.evidence.contours.preset import CAPTION, over_slices, shares_of
from pellucid.evidence.contours.tracing import workspace
from pellucid.settings.parsers import Size


def grey_slices(volume: Volume, size: Size | None) -> tuple[int, Callable[[int], np.ndarray]]:
    """The slices' count, and a function that makes one as bytes, so that the scan is never copied whole."""
    voxels = volume.voxels
    depth, height, width = size or voxels.shape
    if volume.intensity is Intensity.GREY and (depth, height, width) == voxels.shape:
        return depth, voxels.__getitem__
    window = grey_window(volume.intensity, voxels)
    if (depth, height, width) == voxels.shape:
        return depth, lambda index: cv2.convertScaleAbs(to_grey(voxels[index], window))
    shrinking = height <= voxels.shape[1] and width <= voxels.shape[2]

    def resized(index: int) -> np.ndarray:
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        return cv2.resize(to_grey(voxels[index], window), (width, height), interpolation=method)

    def make(index: int) -> np.ndarray:
        place = min(max((index + 0.5) * len(voxels) / depth - 0.5, 0), len(voxels) - 1)
        below = int(place)
        beyond = place % 1
        grey = resized(below)
        return cv2.convertScaleAbs(grey * (1 - beyond) + resized(below + 1) * beyond if beyond > 1e-9 else grey)

    return depth, make


def slice_features(grey: np.ndarray) -> np.ndarray:
    planes, cuts = planes_and_cuts(grey)
    return trace_filters(workspace(*grey.shape), planes, SOURCES, cuts).ravel()


@dataclass(frozen=True)
class PaperFeatures:
    """As published: on the whole image, in pixels, at `size` or else at the scan's own."""

    size: Size | None = None

    def catalogue(self, scale: Scale, one_slice: bool) -> tuple[Variable, ...]:
        return catalogue_for(one_slice)

    def measure(self, volume: Volume, region: np.ndarray | None, jobs: int) -> np.ndarray:
        depth, grey = grey_slices(volume, self.size)
        return over_slices(lambda index: slice_features(grey(index)), depth, jobs).mean(axis=0)

    def locate(
        self, volume: Volume, region: np.ndarray | None, columns: Sequence[int], jobs: int, every_slice: bool
    ) -> list[Drawing]:
        """On the scan's own grid, whatever size it was read at."""
        depth, grey = grey_slices(volume, self.size)
        by_slice = over_slices(lambda index: slice_features(grey(index)), depth, jobs)
        own_depth = len(volume.voxels)
        nearest_own = ((np.arange(depth) + 0.5) * own_depth / depth).astype(int)
        shares = [np.bincount(nearest_own, shares_of(by_slice[:, at], np.ones(depth)), own_depth) for at in columns]
        contours: list[dict[int, list[np.ndarray]]] = [{} for _ in columns]
        for index in range(own_depth) if every_slice else slices_to_draw(shares[:MOST_DRAWN], np.arange(own_depth)):
            frame = grey(int((index + 0.5) * depth / own_depth))
            planes, cuts = planes_and_cuts(frame)
            zoom = np.divide(volume.voxels.shape[:0:-1], frame.shape[::-1])
            for column, found in zip(columns[:MOST_DRAWN], contours, strict=False):
                number, statistic = divmod(column, len(STATISTICS))
                deciding = _deciding(borders(planes[SOURCES[number]] > cuts[number]), statistic)
                found[index] = [(points + 0.5) * zoom - 0.5 for points in deciding]
        caption = CAPTION + (" They were traced on the resized scan." if self.size else "")
        return [Drawing(share, found, caption=caption) for share, found in zip(shares, contours, strict=True)]


def _deciding(found: list[np.ndarray], statistic: int) -> list[np.ndarray]:
    name = STATISTICS[statistic].name
    family = STATISTICS[statistic].family
    if family is None or not found or not name.endswith(("_max", "_min")):
        return found
    return [(max if name.endswith("_max") else min)(found, key=family.of_contour)]
