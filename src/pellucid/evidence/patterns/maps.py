"""Where patterns lie in one picture."""

import numpy as np
from scipy import ndimage


def peak_of(strengths: np.ndarray) -> tuple[int, int]:
    """The row and column at the middle of a map's strongest place."""
    around = ndimage.uniform_filter(strengths, 3, mode="constant")
    row, column = np.unravel_index((around * strengths).argmax(), strengths.shape)
    return int(row), int(column)
