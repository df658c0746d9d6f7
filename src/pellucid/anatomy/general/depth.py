"""The voxels that lie deepest in a region. A distance map of a whole lung would take seconds and gigabytes."""

import math

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

TIE = 1e-7
_REMEMBERED = 16


@compiled()
def squared(spacing: Spacing, dz: int, dy: int, dx: int) -> float:
    return (dz * spacing[0]) ** 2 + (dy * spacing[1]) ** 2 + (dx * spacing[2]) ** 2


@compiled()
def _nearest_outside(runs: np.ndarray, spacing: Spacing, z: int, y: int, x: int, most: float) -> tuple[int, int, int]:
    """One is known to lie within sqrt(`most`)."""
    found = (z, y, x)
    least = most + TIE
    rows = int(math.sqrt(least) / spacing[1])
    for row in range(max(y - rows, 0), min(y + rows + 1, runs.shape[1])):
        columns = int(math.sqrt(max(least - ((row - y) * spacing[1]) ** 2, 0.0)) / spacing[2])
        for column in range(max(x - columns, 0), min(x + columns + 1, runs.shape[2])):
            below = runs[0, row, column]
            above = runs[1, row, column]
            end = z if above <= z else (below if z - below < above - z else above)
            distance = squared(spacing, end - z, row - y, column - x)
            if distance < least:
                found = (end, row, column)
                least = distance
    return found


@compiled()
def _search(inside: np.ndarray, spacing: Spacing, stride: int, best: float) -> tuple[list[tuple[int, int, int]], float]:
    """Of every `stride`th voxel, the deepest that reach the squared depth `best`, and their squared depth.

    Nearly every voxel is ruled out by an outside voxel that a recent search found, so few need a search.
    """
    depth, height, width = inside.shape
    runs = np.zeros((2, height, width), np.int64)  # the empty slices below and above each pixel's latest run
    blockers = np.zeros((3, _REMEMBERED), np.int64)
    searches = 0
    deepest = [(0, 0, 0)][:0]
    for z in range(1, depth):
        for y in range(height):
            line = inside[z, y]
            before = inside[z - 1, y]
            for x in range(width):
                if line[x] > before[x]:
                    above = z + 1
                    while inside[above, y, x]:
                        above += 1
                    runs[0, y, x] = z - 1
                    runs[1, y, x] = above
        for y in range(0, 0 if z % stride else height, stride):
            line = inside[z, y]
            x = 0
            while x < width:
                if not line[x]:
                    x += stride
                    continue
                least = squared(spacing, min(z - runs[0, y, x], runs[1, y, x] - z), 0, 0)
                for known in range(_REMEMBERED if least > best - TIE else 0):
                    dz = blockers[0, known] - z
                    dy = blockers[1, known] - y
                    dx = blockers[2, known] - x
                    least = min(least, squared(spacing, dz, dy, dx))
                if least > best - TIE:
                    found = _nearest_outside(runs, spacing, z, y, x, least)
                    searches += 1
                    for axis in range(3):
                        blockers[axis, searches % _REMEMBERED] = found[axis]
                    least = squared(spacing, found[0] - z, found[1] - y, found[2] - x)
                    if least > best + TIE:
                        best = least
                        deepest.clear()
                    if least > best - TIE:
                        deepest.append((z, y, x))
                # Depth grows no faster than distance, so the next few voxels fall short too.
                x += max(stride, int((math.sqrt(best) - math.sqrt(least)) / spacing[2]))
    return deepest, best


def deepest_voxels(inside: np.ndarray, spacing: Spacing) -> list[tuple[int, int, int]]:
    """Those furthest from any voxel outside. The mask needs empty voxels on every side."""
    best = 0.0
    # A coarse look first sets a depth that rules out most voxels at once.
    stride = 1 + min(inside.shape) // 16
    if stride > 1:
        best = _search(inside, spacing, stride, best)[1]
    return _search(inside, spacing, 1, best)[0]
