"""Voxel values in the narrowest type that holds them."""

from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError

AIR_FLOOR = -1024


def compact(values: np.ndarray, path: Path) -> np.ndarray:
    """Bytes stay bytes; whole numbers become int16 where they fit, and the rest float32."""
    if values.dtype in (np.dtype(np.uint8), np.dtype(np.int16)):
        return values
    if values.dtype.kind not in "biuf":
        raise InputError(f"{path}: its voxels are {values.dtype}, not grey values. Export one channel.")
    low = float(values.min())
    high = float(values.max())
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


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Pixels as an EXIF or TIFF orientation shows them."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def narrowed(pixels: np.ndarray) -> np.ndarray:
    """Bytes again, where a program only widened them to 16 bits; and one channel, where three are equal."""
    if pixels.dtype == np.uint8:
        return pixels
    is_wide = pixels.dtype.kind in "iu" and pixels.itemsize > 1
    if is_wide and 0 <= int(pixels.min()) <= int(pixels.max()) < 65536 and not (pixels % 257).any():
        return (pixels // 257).astype(np.uint8)
    return pixels[..., 0] if pixels.ndim == 3 and (pixels == pixels[..., :1]).all() else pixels


def colour_bytes(pixels: np.ndarray) -> np.ndarray:
    """Deep colour as bytes. Cameras fill 10, 12, 14 or all of a file's 16 bits, and floats run to 1."""
    peak = float(pixels.max())
    if pixels.dtype.kind == "f" and peak <= 1:
        return np.rint(pixels.clip(0) * 255).astype(np.uint8)
    bits = max(8, int(peak).bit_length())
    return (pixels.clip(0) // 2 ** (bits + bits % 2 - 8)).astype(np.uint8)
