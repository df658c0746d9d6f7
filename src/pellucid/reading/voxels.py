"""Voxel values: their storage type, and what they mean where the file does not say."""

from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.images import Intensity

AIR_FLOOR = -1024
_SAMPLE_SIZE = 200_000


def compact(values: np.ndarray, path: Path) -> np.ndarray:
    """Bytes stay bytes; whole numbers become int16 where they fit, and the rest float32."""
    if values.dtype in (np.dtype(np.uint8), np.dtype(np.int16)):
        return values
    if values.dtype.kind not in "biuf":
        raise InputError(f"{path}: its voxels are {values.dtype}, not grey values. Export one channel.")
    low, high = float(values.min()), float(values.max())
    if not -3e38 < low <= high < 3e38:
        raise InputError(f"{path}: it holds NaN or infinite voxels. Fill them, or export it again.")
    if low >= -32768 and high <= 32767:
        whole = values.astype(np.int16)
        if values.dtype.kind != "f" or np.array_equal(whole, values):
            return whole
    return values.astype(np.float32)


class SliceStack:
    """Gathers slabs into one array without ever holding the scan in a wider type than it needs."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._filled = 0
        self.voxels = np.empty(0)

    def add(self, slab: np.ndarray, path: Path) -> None:
        slab = compact(slab, path)
        if self._filled == 0:
            self.voxels = np.empty(self._shape, slab.dtype)
        elif (wider := np.promote_types(slab.dtype, self.voxels.dtype)) != self.voxels.dtype:
            self.voxels = self.voxels.astype(wider)
        self.voxels[self._filled : self._filled + len(slab)] = slab
        self._filled += len(slab)


def infer_intensity(voxels: np.ndarray) -> Intensity:
    """Hounsfield units show themselves by air or fat below zero, where other scales have nothing."""
    if voxels.dtype == np.uint8:
        return Intensity.GREY
    stride = max(1, round((voxels[0].size * len(voxels) / _SAMPLE_SIZE) ** 0.5))
    sample = voxels[:, ::stride, ::stride]
    lowest = sample.min()
    # The lowest value may be padding, which says nothing of the scale.
    measured = sample[sample > lowest]
    if np.count_nonzero((measured >= -1100) & (measured <= -200)) > 0.002 * measured.size:
        return Intensity.HOUNSFIELD
    dense_share = np.count_nonzero(measured > 700) / max(measured.size, 1)
    fat_share = np.count_nonzero(measured <= -20) / max(measured.size, 1)
    if dense_share < 0.1 and (-1100 <= lowest <= -500 or fat_share >= 0.05):
        return Intensity.HOUNSFIELD
    return Intensity.ARBITRARY
