"""A square of 460 mm on which sections are drawn, in millimetres from its middle: x to the left, y to the back."""

from dataclasses import dataclass, field

import cv2
import numpy as np

SIDE = 288
PIXEL_MM = 1.6
Y, X = ((np.indices((SIDE, SIDE)) - (SIDE - 1) / 2) * PIXEL_MM).astype(np.float32)
Random = np.random.Generator


def blank(value: float = 0) -> np.ndarray:
    return np.full((SIDE, SIDE), value, np.float32)


@dataclass(frozen=True, eq=False)
class Section:
    """One slice with its truth. Each map but the first holds shares from 0 to 1."""

    hounsfield: np.ndarray
    lung: np.ndarray = field(default_factory=blank)
    left: np.ndarray = field(default_factory=blank)
    gas: np.ndarray = field(default_factory=blank)  # air that is not lung
    doubt: np.ndarray = field(default_factory=blank)  # where the truth is not known

    def packed(self) -> np.ndarray:
        maps = [self.hounsfield, self.lung, self.left, self.gas, self.doubt]
        return np.stack(maps).astype(np.float16)


def blur(image: np.ndarray, pixels: float) -> np.ndarray:
    return cv2.GaussianBlur(image.astype(np.float32), (0, 0), pixels)


def clouds(random: Random, cells: float, side: int = SIDE) -> np.ndarray:
    """Smooth noise with a spread near 1, and about that many blobs along a side."""
    coarse = random.standard_normal((int(cells) + 2,) * 2, np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC) * 1.15


def reach(x: float, y: float, half_width: float, half_depth: float, turn: float = 0, power: float = 2) -> np.ndarray:
    """Below 1 inside a superellipse."""
    cos = float(np.cos(turn))
    sin = float(np.sin(turn))
    across = (X - float(x)) * cos + (Y - float(y)) * sin
    along = (Y - float(y)) * cos - (X - float(x)) * sin
    power = float(power)
    return (np.abs(across / float(half_width)) ** power + np.abs(along / float(half_depth)) ** power) ** (1 / power)


def oval(x: float, y: float, half_width: float, half_depth: float, turn: float = 0) -> np.ndarray:
    box = (pixel(x, y), (2 * half_width / PIXEL_MM, 2 * half_depth / PIXEL_MM), np.degrees(turn))
    return cv2.ellipse(np.zeros((SIDE, SIDE), np.uint8), box, (1,), cv2.FILLED) > 0


def pixel(x: float, y: float) -> tuple[int, int]:
    return round(x / PIXEL_MM + SIDE / 2), round(y / PIXEL_MM + SIDE / 2)


def stroke(start: tuple[float, float], end: tuple[float, float], width: float) -> np.ndarray:
    line = cv2.line(np.zeros((SIDE, SIDE), np.uint8), pixel(*start), pixel(*end), (1,), max(1, round(width / PIXEL_MM)))
    return line > 0


def distance_to(region: np.ndarray) -> np.ndarray:
    return np.minimum(cv2.distanceTransform((~region).view(np.uint8), cv2.DIST_L2, 5), 999) * PIXEL_MM


def mix(image: np.ndarray, value: np.ndarray | float, share: np.ndarray) -> None:
    image += (value - image) * share


def placed(pixels: np.ndarray, step_mm: float, outside: float) -> np.ndarray:
    """A slice of a scan, in the middle of the canvas."""
    scale = step_mm / PIXEL_MM
    small = cv2.resize(pixels.astype(np.float32), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    row, column = ((side + SIDE) // 2 for side in small.shape)
    return np.pad(small, SIDE, constant_values=outside)[row : row + SIDE, column : column + SIDE].copy()
