"""Labels carried from one grid to another. A grid's points are (slice, row, column) indices."""

from collections.abc import Sequence

import numpy as np

# Headers round their numbers, so grids that agree to a tenth of a voxel are one grid.
_SAME_VOXEL = 0.1


def moved(matrix: np.ndarray, points: np.ndarray | Sequence[float]) -> np.ndarray:
    """Points, along the last axis, through a 4x4 matrix."""
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def snapped(to_source: np.ndarray, shape: Sequence[int]) -> np.ndarray | None:
    """The matrix in whole numbers, where it only swaps, flips and shifts axes by whole voxels."""
    whole = np.rint(to_source)
    for axis in range(3):
        if shape[axis] == 1 and (length := np.abs(to_source[:3, axis]).max()):  # a lone slice's step is arbitrary
            whole[:3, axis] = np.rint(to_source[:3, axis] / length)
    drift = np.abs(to_source - whole)[:3] @ [*(side - 1 for side in shape), 1]
    axes = np.abs(whole[:3, :3])
    if drift.max() > _SAME_VOXEL or axes.sum() != 3 or not (axes.any(axis=0).all() and axes.any(axis=1).all()):
        return None
    return whole.astype(np.int64)


def regridded(values: np.ndarray, to_source: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Each voxel of `shape` takes the nearest of `values`, or zero beyond them. The result may be a view."""
    whole = snapped(to_source, shape)
    if whole is None:
        from scipy.ndimage import affine_transform

        return affine_transform(values, to_source, output_shape=tuple(shape), order=0, mode="grid-constant")
    order = np.abs(whole[:3, :3]).argmax(axis=0).tolist()
    values = values.transpose(order)
    taken = []
    filled = []
    for axis, source_axis in enumerate(order):
        start = int(whole[source_axis, 3])
        if whole[source_axis, axis] < 0:
            values, start = np.flip(values, axis), values.shape[axis] - 1 - start
        first = max(0, -start)
        last = max(first, min(shape[axis], values.shape[axis] - start))
        taken.append(slice(start + first, start + last))
        filled.append(slice(first, last))
    values = values[tuple(taken)]
    if values.shape == tuple(shape):
        return values
    padded = np.zeros(shape, values.dtype)
    padded[tuple(filled)] = values
    return padded
