"""A lung lesion's edge as the image shows it, near the given outline, so that a pixel of the outline does not count."""

import math

import numpy as np

from pellucid.anatomy.general.borders import Borders, curve_of, normal, weighed_curves
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.planes import grown, sample
from pellucid.anatomy.general.survey import Survey, crop_of, survey_of, unit_of
from pellucid.anatomy.grey import SOFT_TISSUE
from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing
from pellucid.core.images import Intensity, Volume

AERATED = -400.0
SOLID = -450.0  # half way from lung to soft tissue, so that a blurred solid part keeps its size

_AIR = -1024.0
_GAS = -990.0  # lung is never this dark on the whole; the bowel and the room are
_LEAST_AERATED_SHARE = 0.15
_LEAST_CONTRAST = 60.0
_FAINTEST = 150.0  # above the lung, unless the whole lesion is fainter
_PROBE = 3.0  # mm beyond the outline
_LOOK = 1.5  # mm around a pixel, for the lesion's level and the lung's
_DENSE = -300.0
# (outwards, sideways) in mm. A vessel is too narrow to cover them all.
_WALL = ((5.0, 0.0), (5.0, 3.5), (5.0, -3.5), (7.0, 2.0), (7.0, -2.0), (3.0, 2.0), (3.0, -2.0), (2.5, 0.0), (1.0, 0.0))


def survey_in_lung(volume: Volume, inside: np.ndarray) -> tuple[Survey, Box]:
    crop = crop_of(volume, inside)
    spacing = crop.box.spacing
    unit = unit_of(spacing)
    lung, noise = lung_around(crop.values, crop.smooth, crop.outline.borders, spacing, unit)
    if math.isnan(lung) or volume.intensity is not Intensity.HOUNSFIELD:
        return survey_of(crop, crop.inside), crop.box
    found = survey_of(crop, to_edge(crop.smooth, crop.inside, grown(crop.inside), spacing, unit, lung), lung, noise)
    for index, _, span, curve in weighed_curves(found.edge):
        find_wall(crop.smooth[index], curve, spacing, unit, found.wall[span])
    return found, crop.box


@compiled()
def lung_around(
    values: np.ndarray, smooth: np.ndarray, borders: Borders, spacing: Spacing, unit: float
) -> tuple[float, float]:
    """The median of the lung just beyond the outline, and its noise; NaN where the region does not lie in lung."""
    counts = np.zeros(int(AERATED - _AIR) + 1, np.int64)
    probes = 0
    noise = 0.0
    for number, z in enumerate(borders.slices):
        curve = curve_of(borders, number)
        plane = smooth[z]
        for at in range(len(curve) if borders.areas[number] > 0 else 0):
            right, down = normal(curve, at)
            x = curve[at, 0] + _PROBE * unit * right
            y = curve[at, 1] + _PROBE * unit * down
            value = sample(plane, x / spacing[2], y / spacing[1])
            probes += 1
            if value < AERATED:
                noise += abs(sample(values[z], x / spacing[2], y / spacing[1]) - value)
                counts[max(round(value - _AIR), 0)] += 1
    aerated = sum(counts)
    below = 0
    median = _AIR
    for count in counts:
        below += int(count)
        median += 2 * below < aerated
    if aerated < _LEAST_AERATED_SHARE * probes or median < _GAS:
        return math.nan, math.nan
    return median, noise / aerated


def to_edge(
    smooth: np.ndarray, inside: np.ndarray, near: np.ndarray, spacing: Spacing, unit: float, lung: float
) -> np.ndarray:
    """The lesion, out to where its density has fallen half way to the lung's.

    The half is of the densest tissue close by, so ground glass has its own edge. Against the wall there is no edge,
    and the outline stands. Only the voxels that are `near` the outline can join.
    """
    peak = min(float(smooth[inside].max()), SOFT_TISSUE)
    if peak - lung < _LEAST_CONTRAST:
        return inside
    look = _LOOK * unit / np.array(spacing)
    around = (look[1:] * [(1.0, 0.0), (0.0, 1.0), (0.7, 0.7), (0.7, -0.7)]).round().astype(int)
    lesion = np.zeros_like(inside)
    _fill_to_edge(smooth, inside, near, tuple(map(tuple, around.tolist())), max(round(look[0]), 1), lung, peak, lesion)
    return lesion if lesion.any() else inside


@compiled()
def _fill_to_edge(
    smooth: np.ndarray,
    inside: np.ndarray,
    near: np.ndarray,
    around: tuple[tuple[int, int], ...],
    slices: int,
    lung: float,
    peak: float,
    lesion: np.ndarray,
) -> None:
    depth, height, width = inside.shape
    floor = lung + min(_FAINTEST, (peak - lung) / 2)
    for z in range(depth):
        plane = smooth[z]
        outlined = inside[z]
        for y in range(height):
            for x in range(width):
                value = plane[y, x]
                if not near[z, y, x] or value < floor:
                    continue
                lowest = highest = value
                for down, right in around:
                    for way in (-1, 1):
                        other = plane[min(max(y + way * down, 0), height - 1), min(max(x + way * right, 0), width - 1)]
                        lowest = min(lowest, other)
                        highest = max(highest, other)
                if not outlined[y, x] and lowest > AERATED:
                    continue
                for way in (-1, 1):
                    other = smooth[min(max(z + way * slices, 0), depth - 1), y, x]
                    lowest = min(lowest, other)
                    highest = max(highest, other)
                lesion[z, y, x] = 2 * value >= lung + min(highest, peak) or (lowest > floor and outlined[y, x])


@compiled()
def find_wall(plane: np.ndarray, curve: np.ndarray, spacing: Spacing, unit: float, result: np.ndarray) -> None:
    for at in range(len(curve)):
        right, down = normal(curve, at)
        result[at] = True
        for out, side in _WALL:
            x = curve[at, 0] + unit * (out * right - side * down)
            y = curve[at, 1] + unit * (out * down + side * right)
            if sample(plane, x / spacing[2], y / spacing[1]) < _DENSE:
                result[at] = False
                break
