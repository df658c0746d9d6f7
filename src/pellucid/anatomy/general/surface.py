"""The area of a mask's surface, without the staircase of its voxels."""

import math

import numpy as np

from pellucid.anatomy.general.planes import blurred_slices
from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

MARGIN = 2
"""The empty voxels that a mask needs on every side."""


def surface_area(inside: np.ndarray, spacing: Spacing) -> float:
    """Each face between voxels counts by the cosine of its angle to the smoothed surface there."""
    # Thick slices leave wide terraces, which the smoothing must span.
    deviation = max(1.3 * max(spacing[1], spacing[2]), 0.8 * spacing[0])
    return float(_weighed_faces(inside, blurred_slices(inside, deviation, spacing), spacing))


@compiled()
def _slope(near: np.ndarray, z: int, y: int, x: int) -> tuple[float, float, float]:
    below = z - 1
    here = z
    above = z + 1
    down = across = 0.0
    for plane, weight in ((below, 0.2), (here, 0.6), (above, 0.2)):
        down += weight * (near[plane, y + 1, x] - near[plane, y - 1, x])
        across += weight * (near[plane, y, x + 1] - near[plane, y, x - 1])
    return float(near[above, y, x] - near[below, y, x]), down, across


@compiled()
def _weighed_faces(inside: np.ndarray, near: np.ndarray, spacing: Spacing) -> float:
    depth, height, width = inside.shape
    faces = (spacing[1] * spacing[2], spacing[0] * spacing[2], spacing[0] * spacing[1])
    area = 0.0
    for z in range(MARGIN, depth - 1):
        for axis, (dz, dy, dx) in enumerate(((1, 0, 0), (0, 1, 0), (0, 0, 1))):
            for y in range(MARGIN, height - 1):
                line = inside[z, y]
                other = inside[z - dz, y - dy]
                for x in range(MARGIN, width - 1):
                    if line[x] == other[x - dx]:
                        continue
                    one = _slope(near, z, y, x)
                    two = _slope(near, z - dz, y - dy, x - dx)
                    normal = ((one[0] + two[0]) * faces[0], (one[1] + two[1]) * faces[1], (one[2] + two[2]) * faces[2])
                    # Where the smoothed mask is level, as in a fine mesh, a face counts whole.
                    level = (1e-3 * faces[axis]) ** 2
                    squared = normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2
                    area += faces[axis] * math.sqrt((normal[axis] ** 2 + level) / (squared + level))
    return area
