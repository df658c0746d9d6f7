"""What lies at each point of a lesion's border: the fall in intensity, the chest wall, a notch."""

import math

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.images import Spacing
from pellucid.evidence.measurements.borders import normal
from pellucid.evidence.measurements.planes import place_of_largest, sample

OFFSETS = np.arange(-2.5, 3.1, 0.5)
"""Where a profile is sampled, in mm outwards from the border."""

_DENSE = -300.0
# (outwards, sideways) in mm. A vessel is too narrow to cover them all.
_WALL = ((5.0, 0.0), (5.0, 3.5), (5.0, -3.5), (7.0, 2.0), (7.0, -2.0), (3.0, 2.0), (3.0, -2.0), (2.5, 0.0), (1.0, 0.0))


@compiled()
def read_profiles(plane: np.ndarray, curve: np.ndarray, spacing: Spacing, unit: float, result: np.ndarray) -> None:
    for at in range(len(curve)):
        right, down = normal(curve, at)
        x, y = curve[at, 0] / spacing[2], curve[at, 1] / spacing[1]
        right, down = right * unit / spacing[2], down * unit / spacing[1]
        for step, offset in enumerate(OFFSETS):
            result[at, step] = sample(plane, x + offset * right, y + offset * down)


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


@compiled()
def find_notches(curve: np.ndarray, depths: np.ndarray) -> float:
    """Give the area of the convex hull, and write how far within it each point lies."""
    count = len(curve)
    start = place_of_largest(curve[:, 0] ** 2 + curve[:, 1] ** 2)
    corner, twice = start, 0.0
    while corner < start + count:
        x, y = curve[corner % count, 0], curve[corner % count, 1]
        following, right, down = corner, 0.0, 0.0
        for other in range(corner + 1, start + count + 1):
            at = other - count if other >= count else other
            if following == corner or right * (curve[at, 1] - y) - down * (curve[at, 0] - x) < -1e-9:
                following, right, down = other, curve[at, 0] - x, curve[at, 1] - y
        twice += x * down - y * right
        length = math.sqrt(right * right + down * down) + 1e-12
        for other in range(corner, following):
            point = other % count
            depths[point] = max(right * (curve[point, 1] - y) - down * (curve[point, 0] - x), 0.0) / length
        corner = following
    return twice / 2
