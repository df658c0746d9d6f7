"""Small operations on photographs and their masks."""

from itertools import product

import cv2
import numpy as np

# Larger photographs are shrunk to this first; nothing later needs more.
_WORKING_SIDE = 1024
_FRAME_BRIGHTNESS = 30


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    shrinks = width <= image.shape[1]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def working_zoom(image: np.ndarray) -> float:
    return min(_WORKING_SIDE / max(image.shape[:2]), 1)


def at_working_size(image: np.ndarray) -> np.ndarray:
    zoom = working_zoom(image)
    return image if zoom >= 1 else resized(image, *(max(1, round(side * zoom)) for side in image.shape[1::-1]))


def mask_at_working_size(mask: np.ndarray) -> np.ndarray:
    return at_working_size(mask * np.uint8(255)) > 127


def warped(image: np.ndarray, to_photo: np.ndarray, size: tuple[int, int], border: int) -> np.ndarray:
    """`to_photo` is 2x3, from the result's (x, y), and `size` its width and height."""
    return cv2.warpAffine(image, to_photo, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def blurred_for(image: np.ndarray, to_photo: np.ndarray) -> np.ndarray:
    """Just enough that `warped` does not alias where it shrinks."""
    step = float(np.hypot(*to_photo[:, 0]))
    return cv2.GaussianBlur(image, (0, 0), 0.35 * step) if step > 1.3 else image


def outer_borders(mask: np.ndarray) -> list[np.ndarray]:
    """Of each piece, as (x, y) points."""
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [points[:, 0] for points in found]


def largest_part(mask: np.ndarray) -> np.ndarray:
    """Without its holes."""
    part = np.zeros(mask.shape, np.uint8)
    if borders := outer_borders(mask):
        cv2.drawContours(part, [max(borders, key=cv2.contourArea)], -1, (1,), cv2.FILLED)
    return part.view(np.bool_)


def black_frame(pixels: np.ndarray) -> np.ndarray:
    """Near-black regions that reach a corner: a frame, or the edge of a scope."""
    dark = cv2.inRange(pixels, (0, 0, 0), (_FRAME_BRIGHTNESS - 1,) * 3)
    for x, y in product((0, dark.shape[1] - 1), (0, len(dark) - 1)):
        if dark[y, x]:
            cv2.floodFill(dark, None, (x, y), (1,), flags=8)
    return dark == 1
