"""Equations 8 to 26 for every filter of one slice, in one compiled pass."""

import math

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.evidence.contours.tracing import Workspace, find_starts, threshold_into, walk

FEATURES_PER_FILTER = 23
_EXTRA_PER_DIAGONAL = math.sqrt(2) - 1

Tally = tuple[float, float, float, float]
"""Sum, sum of squares, maximum and minimum."""


@compiled(inline="always")
def _add(tally: Tally, value: float) -> Tally:
    return tally[0] + value, tally[1] + value * value, max(tally[2], value), min(tally[3], value)


# Without NaN to allow for, a maximum is one instruction.
@compiled(fastmath={"nnan", "nsz"})
def _contour_features(space: Workspace, features: np.ndarray) -> None:
    codes = space.codes
    openings = space.openings
    jumps = space.jumps
    stride = space.stride
    perimeter = area = vertices = centre = irregularity = (0.0, 0.0, 0.0, 1e300)
    count = 0
    for start in find_starts(space):
        if not openings[start]:
            continue
        border = walk(codes, openings, jumps, stride, start)
        count += 1
        gravity = border.vertex_sum / (2 * border.vertices)
        perimeter = _add(perimeter, border.steps + _EXTRA_PER_DIAGONAL * border.diagonal_steps)
        area = _add(area, abs(border.twice_area) / 2)
        vertices = _add(vertices, float(border.vertices))
        centre = _add(centre, gravity)
        irregularity = _add(irregularity, max(border.vertex_squares / (2 * border.vertices) - gravity**2, 0.0))
    if count == 0:
        return
    features[0] = count
    for family, tally in enumerate((perimeter, area, vertices, centre, irregularity)):
        mean = tally[0] / count
        variance = 0.0 if tally[2] == tally[3] else max(tally[1] / count - mean * mean, 0.0)
        for at, value in enumerate((mean, variance, tally[2], tally[3])):
            features[1 + 4 * family + at] = value


@compiled()
def trace_filters(space: Workspace, planes: np.ndarray, sources: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """(filter, feature), where filter f is the bytes of `planes[sources[f]]` above `cuts[f]`."""
    _, height, width = planes.shape
    features = np.zeros((len(cuts), FEATURES_PER_FILTER))
    for number in range(len(cuts)):
        white = threshold_into(space, planes[sources[number]], cuts[number]) / (height * width)
        features[number, 0] = white
        features[number, 1] = white - white * white
        _contour_features(space, features[number, 2:])
    return features
