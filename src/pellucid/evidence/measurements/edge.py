"""A lung lesion's edge as the image shows it, near the given outline, so that a pixel of the outline does not count."""

import math

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.images import Spacing
from pellucid.evidence.measurements.borders import Borders, curve_of, normal
from pellucid.evidence.measurements.planes import sample

AERATED = -400.0
SOFT_TISSUE = 50.0

_AIR = -1024.0
_GAS = -990.0  # lung is never this dark on the whole; the bowel and the room are
_LEAST_AERATED_SHARE = 0.15
_LEAST_CONTRAST = 60.0
_FAINTEST = 150.0  # above the lung, unless the whole lesion is fainter
_PROBE = 3.0  # mm beyond the outline
_LOOK = 1.5  # mm around a pixel, for the lesion's level and the lung's


@compiled()
def lung_around(
    values: np.ndarray, smooth: np.ndarray, borders: Borders, spacing: Spacing, unit: float
) -> tuple[float, float]:
    """The median of the lung just beyond the outline, and its noise; NaN where the region does not lie in lung."""
    counts, probes, noise = np.zeros(int(AERATED - _AIR) + 1, np.int64), 0, 0.0
    for number, z in enumerate(borders.slices):
        curve, plane = curve_of(borders, number), smooth[z]
        for at in range(len(curve) if borders.areas[number] > 0 else 0):
            right, down = normal(curve, at)
            x, y = curve[at, 0] + _PROBE * unit * right, curve[at, 1] + _PROBE * unit * down
            value = sample(plane, x / spacing[2], y / spacing[1])
            probes += 1
            if value < AERATED:
                noise += abs(sample(values[z], x / spacing[2], y / spacing[1]) - value)
                counts[max(round(value - _AIR), 0)] += 1
    aerated, below, median = sum(counts), 0, _AIR
    for count in counts:
        below += int(count)
        median += 2 * below < aerated
    if aerated < _LEAST_AERATED_SHARE * probes or median < _GAS:
        return math.nan, math.nan
    return median, noise / aerated


@compiled()
def grown(inside: np.ndarray) -> np.ndarray:
    """By one pixel within each slice, corners included."""
    depth, height, width = inside.shape
    result, line = np.empty_like(inside), np.zeros(width + 2, np.bool_)
    for z in range(depth):
        for y in range(height):
            above, below = max(y - 1, 0), min(y + 1, height - 1)
            for x in range(width):
                line[x + 1] = inside[z, above, x] | inside[z, y, x] | inside[z, below, x]
            for x in range(width):
                result[z, y, x] = line[x] | line[x + 1] | line[x + 2]
    return result


@compiled()
def to_edge(smooth: np.ndarray, inside: np.ndarray, spacing: Spacing, unit: float, lung: float) -> np.ndarray:
    """The lesion, out to where its density has fallen half way to the lung's.

    The half is of the densest tissue close by, so ground glass has its own edge. Against the wall there is no edge,
    and the outline stands.
    """
    depth, height, width = inside.shape
    peak = lung
    values = smooth.ravel()
    for at, held in enumerate(inside.ravel()):
        if held:
            peak = max(peak, min(values[at], SOFT_TISSUE))
    if peak - lung < _LEAST_CONTRAST:
        return inside
    floor = lung + min(_FAINTEST, (peak - lung) / 2)
    lesion, near = np.zeros_like(inside), grown(inside)
    rows, columns = _LOOK * unit / spacing[1], _LOOK * unit / spacing[2]
    around = [(round(rows * k), round(columns * m)) for k, m in ((1.0, 0.0), (0.0, 1.0), (0.7, 0.7), (0.7, -0.7))]
    slices = max(round(_LOOK * unit / spacing[0]), 1)
    for z in range(depth):
        plane, outlined = smooth[z], inside[z]
        for y in range(height):
            for x in range(width):
                value = plane[y, x]
                if not near[z, y, x] or value < floor:
                    continue
                lowest = highest = value
                for down, right in around:
                    for way in (-1, 1):
                        other = plane[min(max(y + way * down, 0), height - 1), min(max(x + way * right, 0), width - 1)]
                        lowest, highest = min(lowest, other), max(highest, other)
                if not outlined[y, x] and lowest > AERATED:
                    continue
                for way in (-1, 1):
                    other = smooth[min(max(z + way * slices, 0), depth - 1), y, x]
                    lowest, highest = min(lowest, other), max(highest, other)
                lesion[z, y, x] = 2 * value >= lung + min(highest, peak) or (lowest > floor and outlined[y, x])
    return lesion if max(lesion.ravel().view(np.uint8)) else inside
