"""One orientation and a rectangular grid for every scan, whatever its format."""

from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.images import Intensity, Spacing
from pellucid.reading.refusals import check_shape

_TILT_IGNORED_DEGREES = 1.0
_RADIOGRAPH_SIDE = 32


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's voxels as (slice, row, column), with what it says of their place and meaning."""

    voxels: np.ndarray
    affine: np.ndarray | None = None  # (slice, row, column, 1) to LPS millimetres
    spacing: Spacing | None = None
    intensity: Intensity | None = None
    acquisition: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def standardise(grid: Grid, path: Path) -> Grid:
    """Turn the axes towards head, back and left, and derive the spacing."""
    if grid.affine is None:
        return grid
    axes = grid.affine[:3, :3]
    lengths = np.linalg.norm(axes, axis=0)
    if not np.isfinite(grid.affine).all() or lengths.min() < 1e-6 or abs(np.linalg.det(axes / lengths)) < 0.1:
        raise InputError(f"{path}: its orientation or spacing is not valid. Export it again.")
    directions = (axes / lengths)[::-1]  # rows: head, back, left
    closeness = np.abs(directions).tolist()
    order = max(permutations(range(3)), key=lambda order: sum(closeness[to][at] for to, at in enumerate(order)))
    flipped = [directions[to, at] < 0 for to, at in enumerate(order)]
    shape = grid.voxels.shape
    if shape[order[0]] > 1 and sorted(shape)[0] == 1 and sorted(shape)[1] >= _RADIOGRAPH_SIDE:
        # A lone upright slice stays one slice, with the head at the top.
        flat = order.index(shape.index(1))
        order = (order[flat], order[0], order[3 - flat])
        flipped = [False, not flipped[0], flipped[3 - flat]]
    voxels, affine = grid.voxels.transpose(order), grid.affine[:, [*order, 3]]
    for axis in np.flatnonzero(flipped).tolist():
        voxels = np.flip(voxels, axis)
        affine[:, 3] += affine[:, axis] * (voxels.shape[axis] - 1)
        affine[:, axis] *= -1
    row_mm, column_mm = lengths[order[1]], lengths[order[2]]
    slice_mm = abs(np.linalg.det(axes)) / np.sqrt(np.linalg.det(affine[:3, 1:3].T @ affine[:3, 1:3]))
    # Headers keep different numbers of digits; rounding lets one scan in two formats give one result.
    spacing = (round(float(slice_mm), 4), round(float(row_mm), 5), round(float(column_mm), 5))
    return replace(grid, voxels=voxels, affine=affine, spacing=spacing)


def straighten(grid: Grid, path: Path) -> Grid:
    """Undo a gantry tilt: slide each slice in its own plane, on a canvas wide enough to lose nothing."""
    if grid.affine is None or len(grid.voxels) == 1:
        return grid
    step, plane = grid.affine[:3, 0], grid.affine[:3, 1:3]
    slide = np.linalg.solve(plane.T @ plane, plane.T @ step)  # rows and columns, for each slice
    tilt = np.degrees(np.arcsin(min(1.0, float(np.linalg.norm(plane @ slide) / np.linalg.norm(step)))))
    if tilt < _TILT_IGNORED_DEGREES:
        return grid
    shifts = np.arange(len(grid.voxels))[:, None] * slide
    corner = np.floor(shifts.min(axis=0) + 1e-3)
    rows, columns = (int(side) for side in grid.voxels.shape[1:] + np.ceil(shifts.max(axis=0) - corner - 1e-3))
    check_shape(path, (len(shifts), rows, columns))
    voxels = np.empty((len(shifts), rows, columns), grid.voxels.dtype)
    outside = float(grid.voxels.min())
    for index, (down, right) in enumerate(shifts - corner):
        move = np.array([[1, 0, right], [0, 1, down]])
        voxels[index] = cv2.warpAffine(grid.voxels[index], move, (columns, rows), borderValue=(outside,))
    affine = grid.affine.copy()
    affine[:3, 0] -= plane @ slide
    affine[:3, 3] += plane @ corner
    note = f"Resampled to undo a gantry tilt of {tilt:.1f} degrees."
    return replace(grid, voxels=voxels, affine=affine, notes=(*grid.notes, note))
