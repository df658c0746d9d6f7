"""From a region's slices to each filter's quantities, with a compiled pass over each slice."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.evidence.contours.tissue.smoothing import resample
from pellucid.evidence.contours.tracing import Workspace, find_starts, threshold_into, walk, workspace

QUANTITY_COUNT = 13
# A chain of pixel steps is on average this much longer than the line that it follows.
_STAIRCASE = 1.0548
_OUTSIDE = -1e30
# Keeps a flat area that lies exactly on a cut to one side of it, whatever the rounding.
_CLEARANCE = 1.37e-4


class Tracing(NamedTuple):
    """Filter f keeps the pixels where `signs[f]` times plane `planes[f]` passes `signs[f] * cuts[f]`.

    Plane 0 is the value. Plane p is the value less its mean within `surroundings[p - 1]` grid pixels.
    """

    shape: tuple[int, int]
    steps: tuple[float, float]
    blur: float
    surroundings: np.ndarray
    planes: np.ndarray
    signs: np.ndarray
    cuts: np.ndarray


def signed_planes(values: np.ndarray, inside: np.ndarray, tracing: Tracing) -> tuple[np.ndarray, np.ndarray]:
    """(plane, sign, row, column), lower than any cut outside the region; and the region."""
    level, region = resample(values, inside, tracing.shape, tracing.steps, tracing.blur)
    nearby = (resample(level, region, tracing.shape, (1.0, 1.0), reach)[0] for reach in tracing.surroundings)
    planes = np.array([level, *(level - mean for mean in nearby)])
    return np.where(region, np.stack([planes, -planes], axis=1), _OUTSIDE), region


def plane_and_cut(planes: np.ndarray, tracing: Tracing, number: int) -> tuple[np.ndarray, float]:
    sign = tracing.signs[number]
    return planes[tracing.planes[number], 0 if sign > 0 else 1], sign * tracing.cuts[number] + _CLEARANCE


@compiled(inline="always")
def _quantities(space: Workspace, area: int, region: tuple[float, float, float], result: np.ndarray) -> None:
    """In grid pixels, in the order of `catalogue.QUANTITIES`. Shapes are averaged by their area."""
    codes = space.codes
    openings = space.openings
    jumps = space.jumps
    stride = space.stride
    region_area, region_x, region_y = region
    pieces = holes = perimeter = enclosed = largest = raggedness = elongation = spread = offset = 0.0
    for start in find_starts(space):
        if not openings[start]:
            continue
        border = walk(codes, openings, jumps, stride, start)
        length = (border.steps + (math.sqrt(2) - 1) * border.diagonal_steps) / _STAIRCASE
        # Borders run through pixel centres; the true edge lies half a pixel further out.
        if border.twice_area > 0:
            holes += 1
            perimeter += length - math.pi
            continue
        length += math.pi
        size = (border.steps - border.twice_area) / 2 + 1  # Pick's theorem: the pixels enclosed
        points = max(border.steps, 1)
        across = (points * border.xx - border.x * border.x) / points**2 + 1 / 8
        down = (points * border.yy - border.y * border.y) / points**2 + 1 / 8
        skew = (points * border.xy - border.x * border.y) / points**2
        imbalance = math.hypot(across - down, 2 * skew)
        pieces += 1
        perimeter += length
        enclosed += size
        largest = max(largest, size)
        raggedness += length * length / (4 * math.pi)
        elongation += size * math.sqrt((across + down + imbalance) / (across + down - imbalance))
        spread += size * math.sqrt(across + down)
        offset += size * math.hypot(border.x / points - region_x, border.y / points - region_y)
    totals = (float(area), perimeter, pieces, holes, largest)
    densities = (area / region_area, perimeter / region_area, pieces / region_area, holes / region_area)
    shapes = (raggedness / enclosed, elongation / enclosed, spread / enclosed, offset / enclosed)
    for at, value in enumerate(totals + densities + shapes):
        result[at] = value


@compiled()
def _trace_slice(
    space: Workspace,
    planes: np.ndarray,
    sources: np.ndarray,
    cuts: np.ndarray,
    region: tuple[float, float, float],
    result: np.ndarray,
) -> None:
    for number in range(len(cuts)):
        area = threshold_into(space, planes[sources[number]], cuts[number])
        if area > 0:
            _quantities(space, area, region, result[number])


def trace_region(values: np.ndarray, inside: np.ndarray, tracing: Tracing) -> np.ndarray:
    """(slice, filter, quantity); zeros where a slice has nothing that passes a filter."""
    result = np.zeros((len(values), len(tracing.cuts), QUANTITY_COUNT))
    space = workspace(tracing.shape[0], tracing.shape[1])
    sources = 2 * tracing.planes + (tracing.signs < 0)
    cuts = tracing.signs * tracing.cuts + _CLEARANCE
    for own, outlined, found in zip(values, inside, result, strict=True):
        planes, region = signed_planes(own, outlined, tracing)
        rows, columns = np.nonzero(region)
        if len(rows):
            extent = (float(len(rows)), columns.sum() / len(rows), rows.sum() / len(rows))
            _trace_slice(space, planes.reshape(-1, *tracing.shape), sources, cuts, extent, found)
    return result
