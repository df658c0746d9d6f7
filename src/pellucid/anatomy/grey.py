"""A scan's values as grey levels."""

import numpy as np

from pellucid.core.images import Intensity

CT_WINDOW = (-1000.0, 400.0)
# In HU.
SOFT_TISSUE = 50.0
CALCIUM = 200.0
# Black and white have bins of their own, since a window shows itself most by what it cuts off.
_BIN_STARTS = (0, 3, 32, 64, 96, 128, 160, 192, 224, 253)
_SAMPLE_SIZE = 200_000


def grey_window(intensity: Intensity, values: np.ndarray) -> tuple[float, float]:
    """The values that become black and white: fixed for CT and bytes, and from the scan itself otherwise."""
    if intensity is not Intensity.ARBITRARY:
        return CT_WINDOW if intensity is Intensity.HOUNSFIELD else (0.0, 255.0)
    low, high = (float(value) for value in np.quantile(values, [0.005, 0.995], method="nearest"))
    return low, high if high > low else low + 1


def to_grey(values: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    low, high = window
    grey = values.astype(np.float32)
    grey -= low
    grey *= 255 / (high - low)
    return grey.clip(0, 255, out=grey)


def to_bytes(values: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    return np.rint(to_grey(values, window)).astype(np.uint8)


def window_signature(voxels: np.ndarray) -> np.ndarray:
    """How an 8-bit scan's pixels are spread over the grey range."""
    stride = max(1, round((voxels.size / _SAMPLE_SIZE) ** 0.5))
    counts = np.bincount(voxels[:, ::stride, ::stride].astype(np.uint8).ravel(), minlength=256)
    return np.sqrt(np.add.reduceat(counts, _BIN_STARTS) / counts.sum())
