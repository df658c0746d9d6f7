"""The largest ball that fits in a region: first to the nearest voxel, then against the smooth borders."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.borders import Borders
from pellucid.anatomy.general.depth import TIE, deepest_voxels
from pellucid.anatomy.general.planes import sample
from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

_HEIGHTS = 12  # tried on each side of a slice, up to the next one
# In pixels: how far inside a curved border its smoothed staircase still dips. Along a row or column it does not.
_RIPPLE = 0.25


class Ball(NamedTuple):
    radius: float
    slice: float
    y: float  # mm
    x: float


@compiled()
def _clearances(inside: np.ndarray, borders: Borders, spacing: Spacing, y: float, x: float) -> np.ndarray:
    """In each slice, the squared distance from a point to the border; 0 where it is outside."""
    squares = np.zeros(len(inside))
    points = borders.points
    for z in range(len(inside)):
        if sample(inside[z], x / spacing[2], y / spacing[1]) > 0.49:
            squares[z] = np.inf
    for number, z in enumerate(borders.slices):
        if squares[z] == 0:
            continue
        first = borders.starts[number]
        stop = borders.starts[number + 1]
        nearest = least = np.inf
        for at in range(first, stop):
            nearest = min(nearest, (x - points[at, 0]) ** 2 + (y - points[at, 1]) ** 2)
        straight = False
        for at in range(first, stop):
            right = x - points[at, 0]
            down = y - points[at, 1]
            if right**2 + down**2 > nearest + TIE:
                continue
            level = True
            for other in (at - 1 if at > first else stop - 1, at + 1 if at + 1 < stop else first):
                step_x = points[other, 0] - points[at, 0]
                step_y = points[other, 1] - points[at, 1]
                along = min(max((right * step_x + down * step_y) / (step_x**2 + step_y**2 + 1e-18), 0.0), 1.0)
                least = min(least, (right - along * step_x) ** 2 + (down - along * step_y) ** 2)
                level &= min(abs(step_x), abs(step_y)) < TIE
            straight |= level
        ripple = 0.0 if straight else min(_RIPPLE * min(spacing[1], spacing[2]), 0.08 * math.sqrt(least))
        squares[z] = min(squares[z], (math.sqrt(least) + ripple) ** 2)
    return squares


@compiled()
def _end(squares: np.ndarray, z: int, step: int) -> float:
    """Where the region ends beyond slice z: as its taper suggests, or else half way to the next slice."""
    while squares[z + step] > 0:
        z += step
    taper = squares[z - step] - squares[z]
    return z + step * (min(squares[z] / taper, 1.0) if squares[z] < 1.499 * taper else 0.5)


@compiled()
def _ball_at(inside: np.ndarray, borders: Borders, spacing: Spacing, z: int, y: float, x: float) -> Ball:
    """The largest with its centre on this line through the slices, within a slice of z."""
    squares = _clearances(inside, borders, spacing, y, x)
    best = Ball(0.0, float(z), y, x)
    if squares[z] == 0:
        return best
    bottom = _end(squares, z, -1)
    top = _end(squares, z, 1)
    for part in range(-_HEIGHTS, _HEIGHTS + 1):
        height = z + part / _HEIGHTS
        radius = min(height - bottom, top - height) * spacing[0]
        if radius < best.radius - TIE:
            continue
        # Nothing is known between two slices, so the ball is no wider there than in the wider of them.
        least = max(squares[math.floor(height)], squares[math.ceil(height)])
        for other in range(math.ceil(bottom), math.floor(top) + 1):
            if squares[other] > 0:
                least = min(least, squares[other] + ((other - height) * spacing[0]) ** 2)
        radius = min(radius, math.sqrt(least))
        if radius > best.radius + TIE or (radius > best.radius - TIE and part <= 0):
            best = Ball(radius, height, y, x)
    return best


def largest_ball(inside: np.ndarray, borders: Borders, spacing: Spacing) -> Ball:
    """The mask needs empty voxels on every side. No tie is broken by order, so that a flip changes nothing."""
    deepest = deepest_voxels(inside, spacing)
    offsets = (((np.multiply(deepest, len(deepest)) - np.sum(deepest, axis=0)) * spacing) ** 2).sum(axis=1)
    central = offsets.min() * (1 + TIE)
    best = Ball(-1.0, 0.0, 0.0, 0.0)
    for number, (z, row, column) in enumerate(deepest):
        if offsets[number] > central:
            continue
        centre_y = row * spacing[1]
        centre_x = column * spacing[2]
        for step in (0.75, 0.375, 0.125):
            largest = -1.0
            tied = 0
            tied_y = 0.0
            tied_x = 0.0
            for down in (0.0, -step * spacing[1], step * spacing[1]):
                for right in (0.0, -step * spacing[2], step * spacing[2]):
                    ball = _ball_at(inside, borders, spacing, z, centre_y + down, centre_x + right)
                    if ball.radius > largest + TIE:
                        largest = ball.radius
                        tied = 0
                        tied_y = 0.0
                        tied_x = 0.0
                    if ball.radius > largest - TIE:
                        tied = tied + 1
                        tied_y = tied_y + ball.y
                        tied_x = tied_x + ball.x
                    if ball.radius > best.radius + TIE:
                        best = ball
            centre_y = tied_y / tied
            centre_x = tied_x / tied
    return best
