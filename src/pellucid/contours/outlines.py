"""Contours as points, for the few slices that a report draws. Measuring never needs them."""

import cv2
import numpy as np


def borders(binary: np.ndarray) -> list[np.ndarray]:
    found, _ = cv2.findContours(binary.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [contour.reshape(-1, 2) for contour in found]


def is_hole(border: np.ndarray) -> bool:
    return cv2.contourArea(border, oriented=True) > 0


def enclosed_pixels(border: np.ndarray) -> float:
    steps = np.abs(border - np.roll(border, 1, axis=0)).max(axis=1).sum()
    return float(cv2.contourArea(border) + steps / 2 + 1)
