"""Thin bright lines that leave a lesion's body, followed outwards through the image."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.borders import Sections, curves, normal, trace
from pellucid.anatomy.general.planes import NOISE_BLUR, blurred_slices, sample
from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

# Lengths are in mm, and heights in HU above the brighter flank.
_BODY_BLUR = 1.5
_START = 0.5
_STEP = 0.75
_FLANK = 1.5
_FEWEST_POINTS = 4
_MOST_POINTS = 11
_FAINTEST = 40.0
_NOISES = 2.4
_MASK_HEIGHT = 300.0
_WALL = -100.0  # a ridge within tissue as dense as this is noise
# Of the most that one step turns.
_COSINE = math.cos(math.radians(22))
_SINE = math.sin(math.radians(22))
_STRAIGHTEST = math.cos(math.radians(55))  # to the border's normal


class Strands(NamedTuple):
    paths: np.ndarray  # (strand, point, x and y and height). Point 0 is on the body, and past the end all is 0
    slices: np.ndarray
    weights: np.ndarray  # those of their slices' main sections


@compiled()
def _ridge(plane: np.ndarray, spacing: Spacing, x: float, y: float, side_x: float, side_y: float) -> float:
    x = x / spacing[2]
    y = y / spacing[1]
    side_x = side_x / spacing[2]
    side_y = side_y / spacing[1]
    if not (-1e-6 < x < plane.shape[1] - 1 + 1e-6 and -1e-6 < y < plane.shape[0] - 1 + 1e-6):
        return 0.0
    left = sample(plane, x + side_x, y + side_y)
    right = sample(plane, x - side_x, y - side_y)
    return sample(plane, x, y) - max(left, right) if min(left, right) < _WALL else 0.0


@compiled()
def _follow(plane: np.ndarray, body: np.ndarray, spacing: Spacing, unit: float, faintest: float) -> list[np.ndarray]:
    count = len(body)
    flank = _FLANK * unit
    seeds = np.empty(count)
    for at in range(count):
        right, down = normal(body, at)
        x = body[at, 0] + _START * unit * right
        y = body[at, 1] + _START * unit * down
        seeds[at] = _ridge(plane, spacing, x, y, -down * flank, right * flank)
    paths = []
    for at, seed in enumerate(seeds):
        before = max(seeds[at - 1], seeds[at - 2])
        after = max(seeds[(at + 1) % count], seeds[(at + 2) % count])
        if seed < faintest or seed < before or seed <= after:
            continue
        out_x, out_y = right, down = normal(body, at)
        x = body[at, 0] + _START * unit * right
        y = body[at, 1] + _START * unit * down
        path = np.zeros((_MOST_POINTS, 3))
        path[0, 0] = body[at, 0]
        path[0, 1] = body[at, 1]
        path[0, 2] = seed
        height = float(seed)
        for point in range(1, _MOST_POINTS):
            path[point, 0] = x
            path[point, 1] = y
            path[point, 2] = height
            height = 0.0
            was_right = right
            was_down = down
            for cosine, sine in ((1.0, 0.0), (_COSINE, -_SINE), (_COSINE, _SINE)):
                way_x = was_right * cosine - was_down * sine
                way_y = was_right * sine + was_down * cosine
                to_x = x + _STEP * unit * way_x
                to_y = y + _STEP * unit * way_y
                ridge = _ridge(plane, spacing, to_x, to_y, -way_y * flank, way_x * flank)
                if ridge > height and way_x * out_x + way_y * out_y > _STRAIGHTEST:
                    height = ridge
                    right = way_x
                    down = way_y
            if height < faintest:
                break
            x = x + _STEP * unit * right
            y = y + _STEP * unit * down
        if path[_FEWEST_POINTS - 1, 2] > 0:
            paths.append(path)
    return paths


def find_strands(
    smooth: np.ndarray, lesion: np.ndarray, edge: Sections, noise: float, spacing: Spacing, unit: float
) -> Strands:
    """The body is the lesion with its thin parts smoothed away. `noise` is that of an even background, or NaN."""
    slice_weights = np.bincount(edge.borders.slices, edge.weights, len(lesion))
    slices = np.flatnonzero(slice_weights)
    largest = edge.borders.areas.max()
    deviation = min(_BODY_BLUR * unit, 0.3 * math.sqrt(largest / math.pi))
    bodies = trace(blurred_slices(lesion[slices], deviation, spacing) > 0.4987, spacing)
    if math.isnan(noise):
        # Other tissue's own texture would pass for strands, so the mask stands in for the image.
        planes = (blurred_slices(lesion[slices], NOISE_BLUR * unit, spacing) - 1) * _MASK_HEIGHT + _WALL
        faintest = _FAINTEST
    else:
        planes = smooth[slices]
        faintest = max(_FAINTEST, _NOISES * noise)
    paths = []
    owners = []
    for (at, body), area in zip(curves(bodies), bodies.areas, strict=True):
        if area > largest / 8:
            found = _follow(planes[at], body, spacing, unit, faintest)
            paths += found
            owners += [slices[at]] * len(found)
    return Strands(np.reshape(paths, (-1, _MOST_POINTS, 3)), np.array(owners, int), slice_weights[owners])
