"""Smoothing and sampling within one slice. Beyond the slice, its last pixels go on."""

import math

import cv2
import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.geometry import Spacing

NOISE_BLUR = 0.45
"""The deviation, in mm, that calms a scan's noise and keeps its finest lines."""
_SQUARE = np.ones((3, 3), np.uint8)


@compiled()
def gaussian(deviation: float) -> np.ndarray:
    reach = math.ceil(2.5 * deviation - 1e-6)
    weights = np.empty(2 * reach + 1)
    total = 0.0
    for at in range(len(weights)):
        weights[at] = math.exp(-0.5 * ((at - reach) / deviation) ** 2)
        total += weights[at]
    for at in range(len(weights)):
        weights[at] /= total
    return weights


def blurred_slices(stack: np.ndarray, deviation: float, spacing: Spacing) -> np.ndarray:
    """Each slice by a Gaussian of that many mm."""
    down = gaussian(deviation / spacing[1])
    across = gaussian(deviation / spacing[2])
    smooth = stack.astype(np.float32)
    for plane in smooth:
        cv2.sepFilter2D(plane, -1, across, down, dst=plane, borderType=cv2.BORDER_REPLICATE)
    return smooth


def grown(inside: np.ndarray) -> np.ndarray:
    """By one pixel within each slice, corners included."""
    depth, height, width = inside.shape
    # One call for all slices, with an empty row to keep each from the next.
    rows = np.zeros((depth, height + 1, width), np.uint8)
    rows[:, :-1] = inside
    return cv2.dilate(rows.reshape(-1, width), _SQUARE).reshape(rows.shape)[:, :-1].astype(bool)


@compiled()
def sample(plane: np.ndarray, column: float, row: float) -> float:
    """Bilinear."""
    column = min(max(column, 0.0), plane.shape[1] - 1.0)
    row = min(max(row, 0.0), plane.shape[0] - 1.0)
    # Unsigned indices spare the check for counting from the end.
    left = np.uintp(column)
    top = np.uintp(row)
    right = np.uintp(min(column + 1, plane.shape[1] - 1.0))
    bottom = np.uintp(min(row + 1, plane.shape[0] - 1.0))
    across = column - left
    down = row - top
    upper = (1 - across) * plane[top, left] + across * plane[top, right]
    return (1 - down) * upper + down * ((1 - across) * plane[bottom, left] + across * plane[bottom, right])
