"""The area of a mask's surface, without the staircase of its voxels."""

import math

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.images import Spacing
from pellucid.evidence.measurements.planes import blur, gaussian

MARGIN = 2
"""The empty voxels that a mask needs on every side."""

_KEPT = 4  # smoothed slices; a face between two slices reads those and their neighbours


@compiled()
def _slope(near: np.ndarray, z: int, y: int, x: int) -> tuple[float, float, float]:
    below, here, above = (z - 1) % _KEPT, z % _KEPT, (z + 1) % _KEPT
    down = across = 0.0
    for plane, weight in ((below, 0.2), (here, 0.6), (above, 0.2)):
        down += weight * (near[plane, y + 1, x] - near[plane, y - 1, x])
        across += weight * (near[plane, y, x + 1] - near[plane, y, x - 1])
    return float(near[above, y, x] - near[below, y, x]), down, across


@compiled()
def surface_area(inside: np.ndarray, spacing: Spacing) -> float:
    """Each face between voxels counts by the cosine of its angle to the smoothed surface there."""
    depth, height, width = inside.shape
    # Thick slices leave wide terraces, which the smoothing must span.
    deviation = max(1.3 * max(spacing[1], spacing[2]), 0.8 * spacing[0])
    down, across = gaussian(deviation / spacing[1]), gaussian(deviation / spacing[2])
    faces = (spacing[1] * spacing[2], spacing[0] * spacing[2], spacing[0] * spacing[1])
    near = np.zeros((_KEPT, height, width), np.float32)
    area = 0.0
    for z in range(MARGIN, depth - 1):
        for ahead in range(z if z == MARGIN else z + 1, z + 2):
            blur(inside[ahead], down, across, near[ahead % _KEPT])
        for axis, (dz, dy, dx) in enumerate(((1, 0, 0), (0, 1, 0), (0, 0, 1))):
            for y in range(MARGIN, height - 1):
                line, other = inside[z, y], inside[z - dz, y - dy]
                for x in range(MARGIN, width - 1):
                    if line[x] == other[x - dx]:
                        continue
                    one, two = _slope(near, z, y, x), _slope(near, z - dz, y - dy, x - dx)
                    normal = ((one[0] + two[0]) * faces[0], (one[1] + two[1]) * faces[1], (one[2] + two[2]) * faces[2])
                    # Where the smoothed mask is level, as in a fine mesh, a face counts whole.
                    level = (1e-3 * faces[axis]) ** 2
                    squared = normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2
                    area += faces[axis] * math.sqrt((normal[axis] ** 2 + level) / (squared + level))
    return area
