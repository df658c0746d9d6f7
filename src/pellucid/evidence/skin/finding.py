"""From a photograph to its lesion."""

import cv2
import numpy as np

from pellucid.evidence.skin.network import run

_SEARCH_SIDE = 224
_FRAME_BRIGHTNESS = 30
_FLIPS = ((), (0, 1))


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width <= image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def find_lesion(pixels: np.ndarray) -> np.ndarray:
    """The one largest lesion, without holes, at the photograph's size. It may be empty."""
    zoom = _SEARCH_SIDE / max(pixels.shape[:2])
    height, width = (32 * max(1, round(side * zoom / 32)) for side in pixels.shape[:2])
    small = resized(pixels, width, height)
    cells = np.mean([np.flip(run(np.flip(small, axes), ["lesion"])[0][0], axes) for axes in _FLIPS], axis=0)
    odds = cv2.resize(cells, (width, height), interpolation=cv2.INTER_CUBIC)
    odds[black_frame(small) & (odds > -1)] = -1
    return _largest_part(cv2.resize(odds, pixels.shape[1::-1]) > 0)


def black_frame(pixels: np.ndarray) -> np.ndarray:
    """Near-black regions that reach a corner: a frame or the scope's vignette, never skin."""
    _, regions = cv2.connectedComponents((pixels.max(axis=2) < _FRAME_BRIGHTNESS).view(np.uint8))
    corners = regions[[0, 0, -1, -1], [0, -1, 0, -1]]
    return np.isin(regions, corners[corners > 0])


def _largest_part(mask: np.ndarray) -> np.ndarray:
    outlines, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    part = np.zeros(mask.shape, np.uint8)
    if outlines:
        cv2.drawContours(part, [max(outlines, key=cv2.contourArea)], -1, (1,), cv2.FILLED)
    return part.view(np.bool_)
