"""One orientation and a rectangular grid for every scan, whatever its format."""

import math
from dataclasses import dataclass, field, replace
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.geometry import FileGrid, Geometry, SourceImage, Spacing
from pellucid.reading.refusals import check_shape
from pellucid.reading.units import Stated

_TILT_IGNORED_DEGREES = 1.0
_RADIOGRAPH_SIDE = 32
_THICK_MM = 2.0
_THICK_RATIO = 2.0


@dataclass(frozen=True, eq=False)
class Grid:
    """A file's voxels as they are stored, slowest axis first, with what it says of their place and meaning."""

    voxels: np.ndarray
    affines: tuple[np.ndarray, ...] = ()  # indices to LPS millimetres; a second is the header's other opinion
    spacing: Spacing | None = None  # of a file that has lengths and no orientation
    listed_spacing: Spacing | None = None  # a NIfTI's pixdim, which its affine should agree with
    stated: Stated | None = None
    acquisition: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    patient_key: str = ""
    frame_of_reference: str = ""
    sources: tuple[SourceImage, ...] = ()
    acquired: tuple[SourceImage, ...] = ()


def is_valid(affine: np.ndarray) -> bool:
    if not np.isfinite(affine).all():
        return False
    lengths = [math.hypot(*axis) for axis in affine[:3, :3].T.tolist()]
    return min(lengths) >= 1e-6 and bool(abs(np.linalg.det(affine[:3, :3])) >= 0.1 * math.prod(lengths))


def check_affine(affine: np.ndarray, path: Path) -> None:
    if not is_valid(affine):
        raise InputError(f"{path}: its orientation or spacing is not valid. Export it again.")


def standardise(grid: Grid, path: Path) -> tuple[np.ndarray, Geometry, tuple[str, ...]]:
    """The voxels as a radiologist expects them, where they now lie, and notes on what was done."""
    voxels = grid.voxels
    to_file = np.eye(4)
    notes = grid.notes
    if grid.affines:
        check_affine(grid.affines[0], path)
    oriented = bool(grid.affines) and grid.spacing is None
    if oriented:
        voxels, to_file = _turned(voxels, grid.affines[0])
        voxels, to_turned, tilt = _straightened(voxels, grid.affines[0] @ to_file, path)
        to_file = to_file @ to_turned
        if tilt:
            notes = (*notes, f"Resampled to undo a gantry tilt of {tilt:.1f} degrees.")
    file = FileGrid(grid.voxels.shape, to_file, grid.affines)
    if not oriented:
        return voxels, replace(Geometry.from_spacing(grid.spacing), sources=grid.sources, file=file), notes
    affine = grid.affines[0] @ to_file
    geometry = Geometry(affine, True, True, grid.frame_of_reference, grid.sources, file, grid.acquired)
    return voxels, geometry, notes


def _turned(voxels: np.ndarray, affine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Axes towards head, back and left, with the matrix from the new indices to the old."""
    lengths = np.linalg.norm(affine[:3, :3], axis=0)
    directions = (affine[:3, :3] / lengths)[::-1].tolist()  # rows: head, back, left
    order = max(permutations(range(3)), key=lambda order: sum(abs(directions[to][at]) for to, at in enumerate(order)))
    flipped = [directions[to][at] < 0 for to, at in enumerate(order)]
    acquired = _acquired_axis(voxels.shape, lengths.tolist())
    if acquired is not None and acquired != order[0]:
        # Upright slices stay whole, with the head at the top.
        flat = order.index(acquired)
        order = (order[flat], order[0], order[3 - flat])
        flipped = [flipped[flat], not flipped[0], flipped[3 - flat]]
    voxels = voxels.transpose(order)
    to_file = np.eye(4)[:, [*order, 3]]
    for axis in range(3):
        if flipped[axis]:
            voxels = np.flip(voxels, axis)
            to_file[order[axis], axis] = -1
            to_file[order[axis], 3] = voxels.shape[axis] - 1
    return voxels, to_file


def _acquired_axis(shape: tuple[int, ...], lengths: list[float]) -> int | None:
    """The axis that runs from slice to slice, where there is one slice or they are too thick to be cut across."""
    if min(shape) == 1 and sorted(shape)[1] >= _RADIOGRAPH_SIDE:
        return shape.index(1)
    _, middle, longest = sorted(round(length, 3) for length in lengths)
    return lengths.index(max(lengths)) if longest >= max(_THICK_MM, _THICK_RATIO * middle) else None


def _straightened(voxels: np.ndarray, affine: np.ndarray, path: Path) -> tuple[np.ndarray, np.ndarray, float]:
    """Undo a gantry tilt: slide each slice in its own plane, on a canvas wide enough to lose nothing."""
    step = affine[:3, 0]
    plane = affine[:3, 1:3]
    to_tilted = np.eye(4)
    if not (lean := plane.T @ step).any():
        return voxels, to_tilted, 0.0
    slide = np.linalg.solve(plane.T @ plane, lean)  # rows and columns, for each slice
    tilt = np.degrees(np.arcsin(min(1.0, float(np.linalg.norm(plane @ slide) / np.linalg.norm(step)))))
    if tilt < _TILT_IGNORED_DEGREES or len(voxels) == 1:
        return voxels, to_tilted, 0.0
    shifts = np.arange(len(voxels))[:, None] * slide
    corner = np.floor(shifts.min(axis=0) + 1e-3)
    rows, columns = (int(side) for side in voxels.shape[1:] + np.ceil(shifts.max(axis=0) - corner - 1e-3))
    check_shape(path, (len(shifts), rows, columns))
    straight = np.empty((len(shifts), rows, columns), voxels.dtype)
    outside = float(voxels.min())
    for index, (down, right) in enumerate(shifts - corner):
        move = np.array([[1, 0, right], [0, 1, down]])
        straight[index] = cv2.warpAffine(voxels[index], move, (columns, rows), borderValue=(outside,))
    to_tilted[1:3, 0] = -slide
    to_tilted[1:3, 3] = corner
    return straight, to_tilted, tilt
