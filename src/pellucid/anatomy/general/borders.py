"""A mask's borders in each slice, as smooth closed curves in mm."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.planes import gaussian
from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

# Up, right, down and left.
_DOWN = (-1, 0, 1, 0)
_ACROSS = (0, 1, 0, -1)
# In pixel edges along the border: enough to flatten the staircase, and too little to lose a spike.
_SMOOTHING = 2.0


class Borders(NamedTuple):
    """Border b is `points[starts[b] : starts[b + 1]]`, as (x, y). Borders come in the order of their slices."""

    points: np.ndarray
    starts: np.ndarray
    slices: np.ndarray
    areas: np.ndarray  # enclosed; negative around a hole


class Sections(NamedTuple):
    """The main sections of a region: the pieces of a slice with over half the area of the largest."""

    borders: Borders
    weights: np.ndarray  # by border: how far its area exceeds that half, so that none drops out abruptly; sum 1
    lengths: np.ndarray  # by point: its stretch of border, times its section's weight


def curves(borders: Borders) -> Iterator[tuple[int, np.ndarray]]:
    for number, index in enumerate(borders.slices):
        yield index, borders.points[borders.starts[number] : borders.starts[number + 1]]


def weighed_curves(sections: Sections) -> Iterator[tuple[int, float, slice, np.ndarray]]:
    """Each main section's slice, its weight, its place among all the points, and its own points."""
    borders = sections.borders
    for number in np.flatnonzero(sections.weights).tolist():
        span = slice(borders.starts[number], borders.starts[number + 1])
        yield borders.slices[number], sections.weights[number], span, borders.points[span]


@compiled()
def curve_of(borders: Borders, number: int) -> np.ndarray:
    return borders.points[borders.starts[number] : borders.starts[number + 1]]


@compiled()
def normal(curve: np.ndarray, at: int) -> tuple[float, float]:
    """The unit vector (x, y) that points out of the region."""
    after = at + 1 if at + 1 < len(curve) else 0
    right = curve[after, 0] - curve[at - 1, 0]
    down = curve[after, 1] - curve[at - 1, 1]
    length = math.sqrt(right * right + down * down) + 1e-12
    return down / length, -right / length


@compiled()
def _holds(plane: np.ndarray, y: int, x: int) -> bool:
    return 0 <= y < plane.shape[0] and 0 <= x < plane.shape[1] and plane[y, x]


@compiled()
def _walk(plane: np.ndarray, seen: np.ndarray, row: int, column: int, points: np.ndarray) -> int:
    """Write the middle of each pixel edge, from the top of this pixel, with the region on the right hand."""
    y = row
    x = column
    side = 0
    count = 0
    while count == 0 or (y, x, side) != (row, column, 0):
        seen[y, x] |= side == 0
        points[count, 0] = x + _ACROSS[side] / 2
        points[count, 1] = y + _DOWN[side] / 2
        count += 1
        ahead = (side + 1) % 4
        next_y = y + _DOWN[ahead]
        next_x = x + _ACROSS[ahead]
        if _holds(plane, next_y + _DOWN[side], next_x + _ACROSS[side]):
            y = next_y + _DOWN[side]
            x = next_x + _ACROSS[side]
            side = (side + 3) % 4
        elif _holds(plane, next_y, next_x):
            y = next_y
            x = next_x
        else:
            side = ahead
    return count


@compiled()
def averaged(curve: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(point, column) values around a closed curve, each replaced by a weighted mean of its neighbours."""
    count, columns = curve.shape
    result = np.zeros((count, columns))
    for tap in range(len(weights)):
        for at in range(count):
            other = (at + tap - len(weights) // 2) % count
            for column in range(columns):
                result[at, column] += weights[tap] * curve[other, column]
    return result


@compiled()
def enclosed_area(curve: np.ndarray) -> float:
    twice = 0.0
    for at in range(len(curve)):
        twice += curve[at - 1, 0] * curve[at, 1] - curve[at, 0] * curve[at - 1, 1]
    return twice / 2


@compiled()
def trace(inside: np.ndarray, spacing: Spacing) -> Borders:
    """Pixels that share a corner are of one piece."""
    depth, height, width = inside.shape
    # Each run of pixels, along a row or a column, gives two points.
    occupied = np.zeros(depth * height, np.uint8)
    runs = 0
    flat = inside.ravel()
    for row in range(depth * height):
        line = flat[row * width : (row + 1) * width]
        above = flat[max(row - 1, 0) * width :]
        held = 0
        for x in range(width):
            held |= line[x]
        if held:
            occupied[row] = 1
            first = row % height == 0
            runs += line[0]
            for x in range(width - 1):
                runs += line[x + 1] > line[x]
            for x in range(width):
                runs += line[x] & (first | (not above[x]))
    points = np.empty((2 * runs, 2))
    starts = np.zeros(runs // 2 + 1, np.int64)
    slices = np.empty(runs // 2, np.int64)
    areas = np.empty(runs // 2)
    seen = np.empty((height, width), np.bool_)
    count = 0
    for z in range(depth):
        plane = inside[z]
        seen[:] = False
        for y in range(height):
            for x in range(width if occupied[z * height + y] else 0):
                if not plane[y, x] or (y > 0 and plane[y - 1, x]) or seen[y, x]:
                    continue
                starts[count + 1] = starts[count] + _walk(plane, seen, y, x, points[starts[count] :])
                curve = points[starts[count] : starts[count + 1]]
                weights = gaussian(min(_SMOOTHING, len(curve) / 16))
                once = averaged(curve, weights)
                twice = averaged(once, weights)
                # Smoothing shrinks a curve; adding back what a second pass takes undoes that.
                for at in range(len(curve)):
                    curve[at, 0] = (2 * once[at, 0] - twice[at, 0]) * spacing[2]
                    curve[at, 1] = (2 * once[at, 1] - twice[at, 1]) * spacing[1]
                slices[count] = z
                areas[count] = enclosed_area(curve)
                count += 1
    return Borders(points, starts[: count + 1], slices[:count], areas[:count])


def stretches(curve: np.ndarray) -> np.ndarray:
    """Each point's part of the curve's length."""
    steps = np.hypot(*(curve - np.concatenate((curve[-1:], curve[:-1]))).T)
    return (steps + np.concatenate((steps[1:], steps[:1]))) / 2


def main_sections(borders: Borders) -> Sections:
    excess = np.maximum(borders.areas - borders.areas.max() / 2, 0)
    sections = Sections(borders, excess / excess.sum(), np.zeros(borders.starts[-1]))
    for _, weight, span, curve in weighed_curves(sections):
        sections.lengths[span] = weight * stretches(curve)
    return sections
