"""Dark hairs, which a general backbone takes for part of the lesion."""

import cv2
import numpy as np

# In pixels of a photograph at the working size.
_WIDEST = 7
_SHORTEST = 41  # a straight run this long is no streak, and no part of a pigment network
_DIRECTIONS = 18
_DARKER_BY = 0.15  # as a share of the surroundings
_NOISE = 6  # grey levels
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def without_hairs(pixels: np.ndarray) -> np.ndarray:
    """Long, thin, dark lines are filled in from their sides."""
    red = np.ascontiguousarray(pixels[..., 0])  # where vessels and brown pigment are faintest
    surroundings = cv2.morphologyEx(red, cv2.MORPH_CLOSE, np.ones((_WIDEST, _WIDEST), np.uint8))
    dark = (red < (1 - _DARKER_BY) * surroundings - _NOISE).view(np.uint8)
    widened = cv2.dilate(dark, _NEIGHBOURS)  # since hairs bend
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    straight = np.max([cv2.morphologyEx(widened, cv2.MORPH_OPEN, _line(angle)) for angle in angles], axis=0)
    return cv2.inpaint(pixels, cv2.dilate(straight & dark, _NEIGHBOURS), 3, cv2.INPAINT_TELEA)


def _line(angle: float) -> np.ndarray:
    middle = _SHORTEST // 2
    reach = np.rint(middle * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    canvas = np.zeros((_SHORTEST, _SHORTEST), np.uint8)
    return cv2.line(canvas, (middle - reach).tolist(), (middle + reach).tolist(), (1,))
