"""Gaussian resampling that reads the region's voxels only, and treats both ends of an axis alike."""

import math

import numpy as np

from pellucid.core.compiling import compiled

_REACH = 2.75  # deviations
# Just under a half, so that rounding never decides a tie differently in a flipped scan.
_INSIDE = 0.4999137


@compiled()
def _blur_rows(image: np.ndarray, count: int, step: float, deviation: float) -> np.ndarray:
    """`count` rows, `step` apart and centred on the image. Beyond the image lies zero."""
    result = np.zeros((count, image.shape[1]))
    reach = _REACH * deviation + 1e-7
    weights = np.empty(int(2 * reach) + 2)
    for row in range(count):
        centre = (len(image) - 1) / 2 + (row - (count - 1) / 2) * step
        first = math.ceil(centre - reach)
        last = math.floor(centre + reach)
        total = 0.0
        for at in range(first, last + 1):
            weights[at - first] = math.exp(-0.5 * ((at - centre) / deviation) ** 2)
            total += weights[at - first]
        target = result[row]
        for at in range(max(first, 0), min(last + 1, len(image))):
            weight = weights[at - first] / total
            source = image[at]
            for column in range(len(target)):
                target[column] += weight * source[column]
    return result


def _blur(image: np.ndarray, shape: tuple[int, int], steps: tuple[float, float], blur: float) -> np.ndarray:
    # Never narrower than the source's own pixels need for smooth interpolation.
    for count, step in zip(shape, steps, strict=True):
        image = np.ascontiguousarray(_blur_rows(image, count, float(step), max(blur * step, 0.45)).T)
    return image


def resample(
    values: np.ndarray, inside: np.ndarray, shape: tuple[int, int], steps: tuple[float, float], blur: float
) -> tuple[np.ndarray, np.ndarray]:
    """The values and the region on a new grid. `steps` are in source pixels, and `blur` in new ones."""
    weight = _blur(inside.astype(np.float64), shape, steps, blur)
    total = _blur(np.multiply(values, inside, dtype=float), shape, steps, blur)
    return total / np.maximum(weight, 1e-9), weight > _INSIDE
