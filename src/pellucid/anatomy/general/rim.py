"""What lies at each point of a lesion's border: the fall in intensity, and any notch."""

import math

import numpy as np

from pellucid.anatomy.general.borders import normal
from pellucid.anatomy.general.planes import sample
from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

OFFSETS = np.arange(-2.5, 3.1, 0.5)
"""Where a profile is sampled, in mm outwards from the border."""


@compiled()
def read_profiles(plane: np.ndarray, curve: np.ndarray, spacing: Spacing, unit: float, result: np.ndarray) -> None:
    for at in range(len(curve)):
        right, down = normal(curve, at)
        x = curve[at, 0] / spacing[2]
        y = curve[at, 1] / spacing[1]
        right = right * unit / spacing[2]
        down = down * unit / spacing[1]
        for step, offset in enumerate(OFFSETS):
            result[at, step] = sample(plane, x + offset * right, y + offset * down)


@compiled()
def find_notches(curve: np.ndarray, depths: np.ndarray) -> float:
    """Give the area of the convex hull, and write how far within it each point lies."""
    count = len(curve)
    start = 0
    for at in range(count):
        if curve[at, 0] ** 2 + curve[at, 1] ** 2 > curve[start, 0] ** 2 + curve[start, 1] ** 2:
            start = at
    corner = start
    twice = 0.0
    while corner < start + count:
        x = curve[corner % count, 0]
        y = curve[corner % count, 1]
        following = corner
        right = 0.0
        down = 0.0
        for other in range(corner + 1, start + count + 1):
            at = other - count if other >= count else other
            if following == corner or right * (curve[at, 1] - y) - down * (curve[at, 0] - x) < -1e-9:
                following = other
                right = curve[at, 0] - x
                down = curve[at, 1] - y
        twice += x * down - y * right
        length = math.sqrt(right * right + down * down) + 1e-12
        for other in range(corner, following):
            point = other % count
            depths[point] = max(right * (curve[point, 1] - y) - down * (curve[point, 0] - x), 0.0) / length
        corner = following
    return twice / 2
