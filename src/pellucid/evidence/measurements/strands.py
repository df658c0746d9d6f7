"""Thin bright lines that leave a lesion's body, followed outwards through the image."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.images import Spacing
from pellucid.evidence.measurements.borders import Sections, curve_of, normal, trace
from pellucid.evidence.measurements.planes import NOISE_BLUR, blur, gaussian, sample

# Lengths are in mm, and heights in HU above the brighter flank.
_BODY_BLUR = 1.5
_START = 0.5
_STEP = 0.75
_FLANK = 1.5
_FEWEST_POINTS, _MOST_POINTS = 4, 11
_FAINTEST = 40.0
_NOISES = 2.4
_MASK_HEIGHT = 300.0
_WALL = -100.0  # a ridge within tissue as dense as this is noise
_COSINE, _SINE = math.cos(math.radians(22)), math.sin(math.radians(22))  # of the most that one step turns
_STRAIGHTEST = math.cos(math.radians(55))  # to the border's normal


class Strands(NamedTuple):
    paths: np.ndarray  # (strand, point, x and y and height). Point 0 is on the body, and past the end all is 0
    slices: np.ndarray
    weights: np.ndarray  # those of their slices' main sections


@compiled()
def _ridge(plane: np.ndarray, spacing: Spacing, x: float, y: float, side_x: float, side_y: float) -> float:
    x, y, side_x, side_y = x / spacing[2], y / spacing[1], side_x / spacing[2], side_y / spacing[1]
    if not (-1e-6 < x < plane.shape[1] - 1 + 1e-6 and -1e-6 < y < plane.shape[0] - 1 + 1e-6):
        return 0.0
    left, right = sample(plane, x + side_x, y + side_y), sample(plane, x - side_x, y - side_y)
    return sample(plane, x, y) - max(left, right) if min(left, right) < _WALL else 0.0


@compiled()
def _follow(plane: np.ndarray, body: np.ndarray, spacing: Spacing, unit: float, faintest: float) -> list[np.ndarray]:
    count, flank = len(body), _FLANK * unit
    seeds = np.empty(count)
    for at in range(count):
        right, down = normal(body, at)
        x, y = body[at, 0] + _START * unit * right, body[at, 1] + _START * unit * down
        seeds[at] = _ridge(plane, spacing, x, y, -down * flank, right * flank)
    paths = []
    for at, seed in enumerate(seeds):
        before, after = max(seeds[at - 1], seeds[at - 2]), max(seeds[(at + 1) % count], seeds[(at + 2) % count])
        if seed < faintest or seed < before or seed <= after:
            continue
        out_x, out_y = right, down = normal(body, at)
        x, y = body[at, 0] + _START * unit * right, body[at, 1] + _START * unit * down
        path = np.zeros((_MOST_POINTS, 3))
        path[0, 0], path[0, 1], path[0, 2] = body[at, 0], body[at, 1], seed
        height = float(seed)
        for point in range(1, _MOST_POINTS):
            path[point, 0], path[point, 1], path[point, 2] = x, y, height
            height, was_right, was_down = 0.0, right, down
            for cosine, sine in ((1.0, 0.0), (_COSINE, -_SINE), (_COSINE, _SINE)):
                way_x, way_y = was_right * cosine - was_down * sine, was_right * sine + was_down * cosine
                to_x, to_y = x + _STEP * unit * way_x, y + _STEP * unit * way_y
                ridge = _ridge(plane, spacing, to_x, to_y, -way_y * flank, way_x * flank)
                if ridge > height and way_x * out_x + way_y * out_y > _STRAIGHTEST:
                    height, right, down = ridge, way_x, way_y
            if height < faintest:
                break
            x, y = x + _STEP * unit * right, y + _STEP * unit * down
        if path[_FEWEST_POINTS - 1, 2] > 0:
            paths.append(path)
    return paths


@compiled()
def find_strands(
    smooth: np.ndarray, lesion: np.ndarray, edge: Sections, noise: float, spacing: Spacing, unit: float
) -> Strands:
    """The body is the lesion with its thin parts smoothed away. `noise` is the lung's, and NaN outside the lung."""
    in_lung = not math.isnan(noise)
    faintest = max(_FAINTEST, _NOISES * noise) if in_lung else _FAINTEST
    deviation = min(_BODY_BLUR * unit, 0.3 * math.sqrt(max(edge.borders.areas) / math.pi))
    down, across = gaussian(deviation / spacing[1]), gaussian(deviation / spacing[2])
    slice_weights = np.zeros(len(lesion))
    for number, z in enumerate(edge.borders.slices):
        slice_weights[z] += edge.weights[number]
    soft = np.empty((1, *lesion.shape[1:]), np.float32)
    found = []
    for z in range(len(lesion)):
        if slice_weights[z] == 0:
            continue
        blur(lesion[z], down, across, soft[0])
        bodies, plane = trace(soft > 0.4987, spacing), smooth[z]
        if not in_lung:
            # Other tissue's own texture would pass for strands, so the mask stands in for the image.
            plane, fine = soft[0], NOISE_BLUR * unit
            blur(lesion[z], gaussian(fine / spacing[1]) * _MASK_HEIGHT, gaussian(fine / spacing[2]), plane)
            plane -= _MASK_HEIGHT - _WALL
        for number, area in enumerate(bodies.areas):
            if area > max(edge.borders.areas) / 8:
                for path in _follow(plane, curve_of(bodies, number), spacing, unit, faintest):
                    found.append((z, path))
    strands = Strands(np.empty((len(found), _MOST_POINTS, 3)), np.empty(len(found), np.int64), np.empty(len(found)))
    for number, (z, path) in enumerate(found):
        strands.slices[number], strands.weights[number] = z, slice_weights[z]
        for point, column in np.ndindex(path.shape):
            strands.paths[number, point, column] = path[point, column]
    return strands
