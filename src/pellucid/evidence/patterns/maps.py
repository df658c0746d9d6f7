"""Where patterns lie in one picture, and how much of it they take."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

# A patch sees its neighbours, so those beside a rejected pattern are dropped with it.
_DROPPED = 5


def kept_weights(inside: np.ndarray, belonging: np.ndarray, rejected: Sequence[int]) -> np.ndarray:
    """Each patch's part in the region, less the places of the rejected centres. `belonging` is (patch, centre)."""
    if len(rejected):
        shown = np.minimum(2 * belonging[:, list(rejected)].sum(axis=1), 1).reshape(inside.shape)
        inside = inside * (1 - ndimage.maximum_filter(shown * (inside > 0), _DROPPED))
    return inside.ravel() / max(inside.sum(), 1e-6)


def peak_of(strengths: np.ndarray) -> tuple[int, int]:
    """The row and column at the middle of a map's strongest place."""
    around = ndimage.uniform_filter(strengths, 3, mode="constant")
    row, column = np.unravel_index((around * strengths).argmax(), strengths.shape)
    return int(row), int(column)
