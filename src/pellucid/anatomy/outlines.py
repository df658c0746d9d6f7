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


def edges(binary: np.ndarray) -> list[np.ndarray]:
    """As `borders`, but along the pixels' outer edges, where the eye takes a region to end."""
    left, top, across, down = cv2.boundingRect(binary.astype(np.uint8))
    if not across:
        return []
    zoom = 4 if across * down < 100 * 100 else 2
    part = binary[top : top + down, left : left + across].astype(np.uint8)
    fine = cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    return [(points + 0.5) / zoom - 0.5 + (left, top) for points in borders(fine)]


def bounds(region: np.ndarray) -> tuple[slice, slice, slice]:
    slices = np.flatnonzero(region.reshape(len(region), -1).any(axis=1))
    if len(slices) == 0:
        raise ValueError("Expected a region to measure, got an empty mask.")
    held = slice(int(slices[0]), int(slices[-1]) + 1)
    left, top, across, down = cv2.boundingRect(region[held].max(axis=0).view(np.uint8))
    return held, slice(top, top + down), slice(left, left + across)
