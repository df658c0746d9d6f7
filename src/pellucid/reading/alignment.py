"""Where a mask's grid lies on its image's."""

from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.geometry import Geometry
from pellucid.core.regridding import moved, snapped
from pellucid.reading.geometry import Grid, check_affine

Shape = tuple[int, ...]
_SHARE_THAT_MUST_OVERLAP = 0.9
_POINTS_SAMPLED = 10_000


def same_grid(mask: Grid, geometry: Geometry, shape: Shape, path: Path) -> np.ndarray | None:
    """The matrix from the image's indices to the mask's, where they are the same voxels by any stated transform."""
    stated = geometry.stated_affines
    if not mask.affines or not stated:
        if geometry.has_orientation or (mask.affines and geometry.file is not None):
            raise InputError(
                f"{path}: only one of the scan and its mask has an orientation, so they cannot be aligned. "
                "Save both in a format that has one, such as NIfTI."
            )
        if mask.voxels.shape != shape:
            raise InputError(
                f"{path}: the mask is {_written(mask.voxels.shape)} and its image is {_written(shape)}. Save the "
                "mask at the upright image's size."
            )
        return np.eye(4)
    file = geometry.file
    if file and mask.voxels.shape == file.shape and np.array_equal(mask.affines[0], file.affines[0]):
        rounded = np.rint(file.from_volume)
        if (rounded == file.from_volume).all() and sorted(shape) == sorted(file.shape):
            return rounded  # the scan's own header, as nearly every mask has
    check_affine(mask.affines[0], path)
    for theirs in mask.affines:
        for ours in (*stated, geometry.affine):  # which differs where a spacing was overridden
            whole = snapped(np.linalg.solve(theirs, ours), shape)
            if whole is not None:
                ends = np.sort(moved(whole, np.array([[0, 0, 0], shape]) - [[0], [1]]), axis=0)
                if not ends[0].any() and tuple(ends[1] + 1) == mask.voxels.shape:
                    return whole
    return None


def other_grid(mask: Grid, labels: np.ndarray, geometry: Geometry, shape: Shape, path: Path) -> np.ndarray:
    """The same matrix for a mask that was cropped, shifted or resampled."""
    stated = geometry.stated_affines
    _refuse_lost_geometry(mask, geometry, shape, path)
    matrices = [np.linalg.solve(mask.affines[0], ours) for ours in (stated if len(mask.affines) == 1 else stated[:1])]
    points = sampled_points(labels)
    shares = [share_within(moved(np.linalg.inv(matrix), points), shape) for matrix in matrices]
    require_overlap(max(shares), path)
    matrices = [matrix for matrix, share in zip(matrices, shares, strict=True) if share >= _SHARE_THAT_MUST_OVERLAP]
    matrices = [matrix for matrix in matrices if snapped(matrix, shape) is not None] or matrices
    apart = np.ptp([moved(np.linalg.inv(matrix), points) for matrix in matrices], axis=0).max()
    if apart > 0.5:
        raise InputError(
            f"{path}: the scan's qform and sform put this mask {apart:.1f} voxels apart, and it has the grid of "
            "neither. Save the mask on the scan's own grid, or make the scan's two transforms equal."
        )
    return matrices[0]


def _refuse_lost_geometry(mask: Grid, geometry: Geometry, shape: Shape, path: Path) -> None:
    """An array of the scan's own shape was drawn on its voxels, so a header that moves it is wrong."""
    file = geometry.file
    shape, ours = (file.shape, file.affines[0]) if file else (shape, geometry.affine)
    if sorted(mask.voxels.shape) != sorted(shape):
        return
    theirs = mask.affines[0]
    our_steps = _steps(ours, shape)
    their_steps = _steps(theirs, mask.voxels.shape)
    remedy = "Save the mask with the scan's header, or correct the scan's."
    if not np.allclose(sorted(our_steps), sorted(their_steps), rtol=0.01):
        raise InputError(
            f"{path}: the mask has the scan's shape, but its spacing is {_written(their_steps)} mm and the scan's "
            f"is {_written(our_steps)} mm. {remedy}"
        )
    corners = np.array([[0, 0, 0], mask.voxels.shape])
    is_default = not theirs[:3, 3].any() and np.count_nonzero(theirs[:3, :3]) == 3
    if is_default and np.abs(moved(np.linalg.solve(ours, theirs), corners) - corners).max() > 1:
        raise InputError(f"{path}: the mask has the scan's shape, but has lost its origin or its axes. {remedy}")


def _steps(affine: np.ndarray, shape: Shape) -> tuple[float, ...]:
    """The distances between planes of voxels, along the axes that have more than one."""
    steps = 1 / np.linalg.norm(np.linalg.inv(affine[:3, :3]), axis=1)
    return tuple(step for step, side in zip(steps.tolist(), shape, strict=True) if side > 1)


def sampled_points(labels: np.ndarray) -> np.ndarray:
    """Indices of some labelled voxels, gathered by the slice: all those of a chest would take gigabytes."""
    stride = max(1, np.count_nonzero(labels) // _POINTS_SAMPLED)
    return np.concatenate(
        [np.insert(np.argwhere(part)[::stride], 0, at, axis=1) for at, part in enumerate(labels) if part.any()]
    )


def share_within(points: np.ndarray, shape: Shape) -> float:
    return float(((points > -0.501) & (points < np.array(shape) - 0.499)).all(axis=1).mean())


def require_overlap(share: float, path: Path) -> None:
    if share < _SHARE_THAT_MUST_OVERLAP:
        raise InputError(
            f"{path}: the mask lies elsewhere: {share:.0%} of it is within the scan. Check that it belongs to this "
            "scan and kept its origin."
        )


def _written(sides: tuple[float, ...]) -> str:
    return "x".join(f"{side:.5g}" for side in sides)
