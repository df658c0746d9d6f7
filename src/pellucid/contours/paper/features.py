"""The paper preset's features of a scan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.contours.features import Feature, Scale, grey_window, over_slices, shares_of, slices_to_draw, to_grey
from pellucid.contours.outlines import borders
from pellucid.contours.paper.catalogue import CATALOGUE, STATISTICS
from pellucid.contours.paper.filters import SOURCES, planes_and_cuts
from pellucid.contours.paper.kernel import trace_filters
from pellucid.core.images import Intensity, Volume
from pellucid.core.places import Outlines, Picture

Size = tuple[int, int, int]


def grey_slices(volume: Volume, size: Size | None) -> tuple[int, Callable[[int], np.ndarray]]:
    """The slices' count, and a function that makes one as bytes, so that the scan is never copied whole."""
    voxels = volume.voxels
    depth, height, width = size or voxels.shape
    if volume.intensity is Intensity.GREY and (depth, height, width) == voxels.shape:
        return depth, voxels.__getitem__
    window = grey_window(volume.intensity, voxels)
    shrinking = height <= voxels.shape[1] and width <= voxels.shape[2]

    def resized(index: int) -> np.ndarray:
        method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
        return cv2.resize(to_grey(voxels[index], window), (width, height), interpolation=method)

    def make(index: int) -> np.ndarray:
        place = min(max((index + 0.5) * len(voxels) / depth - 0.5, 0), len(voxels) - 1)
        below, beyond = int(place), place % 1
        grey = resized(below)
        return cv2.convertScaleAbs(grey * (1 - beyond) + resized(below + 1) * beyond if beyond > 1e-9 else grey)

    return depth, make


def slice_features(grey: np.ndarray) -> np.ndarray:
    planes, cuts = planes_and_cuts(grey)
    return trace_filters(planes, SOURCES, cuts).ravel()


@dataclass(frozen=True)
class PaperFeatures:
    """As published: on the whole image, in pixels, at `size` or else at the scan's own."""

    size: Size | None = None

    def scale(self, volume: Volume) -> Scale:
        return Scale(volume.intensity, millimetres=False)

    def catalogue(self, scale: Scale) -> tuple[Feature, ...]:
        return CATALOGUE

    def measure(self, volume: Volume, region: np.ndarray | None, jobs: int) -> np.ndarray:
        depth, grey = grey_slices(volume, self.size)
        return over_slices(lambda index: slice_features(grey(index)), depth, jobs).mean(axis=0)

    def locate(
        self, volume: Volume, region: np.ndarray | None, columns: Sequence[int], drawn: int, jobs: int
    ) -> tuple[Picture, dict[int, Outlines]]:
        depth, grey = grey_slices(volume, self.size)
        by_slice = over_slices(lambda index: slice_features(grey(index)), depth, jobs)
        shares = {column: shares_of(by_slice[:, column], np.ones(depth)) for column in columns}
        frames = {
            index: grey(index) for index in slices_to_draw([shares[at] for at in columns[:drawn]], np.arange(depth))
        }
        contours: dict[int, dict[int, list[np.ndarray]]] = {column: {} for column in columns}
        for index, frame in frames.items():
            planes, cuts = planes_and_cuts(frame)
            for column in dict.fromkeys(columns[:drawn]):
                number, statistic = divmod(column, len(STATISTICS))
                contours[column][index] = _deciding(borders(planes[SOURCES[number]] > cuts[number]), statistic)
        caption = "The slices as the model reads them" + (", resized." if self.size else ".")
        places = {column: Outlines(shares[column], contours[column]) for column in columns}
        return Picture(frames, depth, caption=caption), places


def _deciding(found: list[np.ndarray], statistic: int) -> list[np.ndarray]:
    name, family = STATISTICS[statistic].name, STATISTICS[statistic].family
    if family is None or not found or not name.endswith(("_max", "_min")):
        return found
    return [(max if name.endswith("_max") else min)(found, key=family.of_contour)]
