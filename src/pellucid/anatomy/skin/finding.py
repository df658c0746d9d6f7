"""From a photograph to its lesion."""

import cv2
import numpy as np

from pellucid.core.photos import black_frame, largest_part, resized
from pellucid.networks.shipped import DERMOSCOPY_1, Network

_SEARCH_SIDE = 224
_FLIPS = ((), (0, 1))


def find_lesion(pixels: np.ndarray, network: Network = DERMOSCOPY_1) -> np.ndarray:
    """The one largest lesion, without holes, at the photograph's size. It may be empty."""
    zoom = _SEARCH_SIDE / max(pixels.shape[:2])
    height, width = (32 * max(1, round(side * zoom / 32)) for side in pixels.shape[:2])  # the network's sizes
    small = resized(pixels, width, height)
    flipped = [np.flip(network.run_on_photo(np.flip(small, axes), ["lesion"])[0][0], axes) for axes in _FLIPS]
    odds = cv2.resize(np.mean(flipped, axis=0), (width, height), interpolation=cv2.INTER_CUBIC)
    odds[black_frame(small) & (odds > -1)] = -1
    return largest_part(cv2.resize(odds, pixels.shape[1::-1]) > 0)
