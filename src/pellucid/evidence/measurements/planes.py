"""Smoothing and sampling within one slice. Beyond the slice, its last pixels go on."""

import math

import numpy as np

from pellucid.core.compiling import compiled

NOISE_BLUR = 0.45
"""The deviation, in mm, that calms a scan's noise and keeps its finest lines."""


@compiled()
def gaussian(deviation: float) -> np.ndarray:
    reach = math.ceil(2.5 * deviation - 1e-6)
    weights = np.empty(2 * reach + 1)
    for at in range(len(weights)):
        weights[at] = math.exp(-0.5 * ((at - reach) / deviation) ** 2)
    return weights / sum(weights)


@compiled()
def weighted(values: np.ndarray, weights: np.ndarray, stride: int) -> np.ndarray:
    """Weighted sums of values that lie `stride` apart, wherever all of them exist."""
    result = np.zeros(len(values) - (len(weights) - 1) * stride, values.dtype)
    for tap in range(len(weights)):
        weight, shifted = values.dtype.type(weights[tap]), values[tap * stride :]
        for at in range(len(result)):
            result[at] += weight * shifted[at]
    return result


@compiled()
def blur(plane: np.ndarray, down: np.ndarray, across: np.ndarray, result: np.ndarray) -> None:
    """`down` and `across` are the weights along each axis."""
    height, width = plane.shape
    rows, columns = len(down) // 2, len(across) // 2
    stride = width + 2 * columns
    # Flat, so that each weight is one long loop, which the compiler can vectorise.
    padded = np.empty((height + 2 * rows) * stride, np.float32)
    for y in range(height + 2 * rows):
        row = min(max(y - rows, 0), height - 1)
        for x in range(stride):
            padded[np.uintp(y * stride + x)] = plane[np.uintp(row), np.uintp(min(max(x - columns, 0), width - 1))]
    blurred = weighted(weighted(padded, down, stride), across, 1)
    for y in range(height):
        for x in range(width):
            result[y, x] = blurred[np.uintp(y * stride + x)]


@compiled()
def sample(plane: np.ndarray, column: float, row: float) -> float:
    """Bilinear."""
    column, row = min(max(column, 0.0), plane.shape[1] - 1.0), min(max(row, 0.0), plane.shape[0] - 1.0)
    # Unsigned indices spare the check for counting from the end.
    left, top = np.uintp(column), np.uintp(row)
    right, bottom = np.uintp(min(column + 1, plane.shape[1] - 1.0)), np.uintp(min(row + 1, plane.shape[0] - 1.0))
    across, down = column - left, row - top
    upper = (1 - across) * plane[top, left] + across * plane[top, right]
    return (1 - down) * upper + down * ((1 - across) * plane[bottom, left] + across * plane[bottom, right])


@compiled()
def place_of_largest(values: np.ndarray) -> int:
    best = 0
    for at in range(len(values)):
        best = at if values[at] > values[best] else best
    return best
