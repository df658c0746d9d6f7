"""Synthetic things that lie on the skin or the lens, and say nothing of the lesion."""

import cv2
import numpy as np

_FINER = 2  # thin lines are drawn larger and shrunk, so that they can be narrower than a pixel


def cluttered(pixels: np.ndarray, lesion: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For a square view. Stickers and dark corners leave `lesion` clear."""
    for chance, add in ((0.4, _hairs), (0.25, _bubbles), (0.15, _ruler)):
        if random.random() < chance:
            pixels = add(pixels, random)
    size = len(pixels)
    covered = pixels.copy()
    if random.random() < 0.12:
        place = random.integers(0, size, 2).tolist()
        colour = random.integers(0, 256, 3).tolist()
        cv2.circle(covered, place, int(size * random.uniform(0.05, 0.2)), colour, cv2.FILLED, cv2.LINE_AA)
    if random.random() < 0.25:
        rim = np.zeros((size, size), np.uint8)
        radius = int(size * random.uniform(0.46, 0.68))
        cv2.circle(rim, (size // 2,) * 2, radius + size // 4, 255, size // 2)
        softness = int(random.integers(1, size // 8))
        covered = _painted(covered, cv2.blur(rim, (softness, softness)), random.integers(25), random.uniform(0.6, 1))
    return np.where(lesion[..., None], pixels, covered)


def _painted(pixels: np.ndarray, cover: np.ndarray, colour: np.ndarray | float, opacity: float) -> np.ndarray:
    share = cv2.resize(cover, pixels.shape[:2], interpolation=cv2.INTER_AREA) * np.float32(opacity / 255)
    return cv2.blendLinear(pixels, np.full(pixels.shape, colour, np.uint8), 1 - share, share)


def _blank(pixels: np.ndarray) -> np.ndarray:
    return np.zeros((_FINER * len(pixels),) * 2, np.uint8)


def _hairs(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    cover = _blank(pixels)
    thickest = random.integers(2, 7)
    lie = random.uniform(0, np.pi)
    scatter = random.uniform(0.2, 2)
    for _ in range(int(np.exp(random.uniform(0.5, 3.4)))):
        angles = random.normal(lie, scatter) + np.cumsum(random.normal(random.normal(0, 0.05), 0.04, 24))
        path = np.cumsum(np.column_stack([np.cos(angles), np.sin(angles)]), axis=0) * random.uniform(0.01, 0.06)
        points = (path - path.mean(axis=0) + random.random(2)) * len(cover)
        cv2.polylines(cover, [points.astype(np.int32)], False, 255, int(random.integers(1, thickest)))
    lightness = random.uniform(170, 240) if random.random() < 0.15 else random.uniform(10, 100)
    return _painted(pixels, cover, lightness * np.array([1, 0.8, 0.7]) ** random.random(), random.uniform(0.55, 1))


def _bubbles(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    shade = _blank(pixels)
    glint = _blank(pixels)
    for _ in range(int(np.exp(random.uniform(0, 3)))):
        place = random.integers(0, len(shade), 2).tolist()
        radius = int(len(shade) * np.exp(random.uniform(-4.6, -2.6))) + 2
        cv2.circle(shade, place, radius + 2, 255, 2)
        cv2.circle(glint, place, radius, int(random.integers(70)), cv2.FILLED)
        cv2.circle(glint, place, radius, 255, int(random.integers(1, 4)))
    return _painted(_painted(pixels, shade, 60, random.uniform(0, 0.5)), glint, 250, random.uniform(0.4, 0.95))


def _ruler(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    cover = _blank(pixels)
    size = len(cover)
    top = int(size * random.uniform(0.65, 0.93))
    gap = int(size * random.uniform(0.015, 0.07))
    thickness = int(random.integers(1, 4))
    for number, left in enumerate(range(int(size * random.uniform(0, 0.4)), size, gap)):
        cv2.line(cover, (left, top), (left, top + size // (25 if number % 5 else 14)), 255, thickness)
    turn = cv2.getRotationMatrix2D((size / 2, size / 2), random.uniform(0, 360), 1)
    return _painted(pixels, cv2.warpAffine(cover, turn, cover.shape), random.integers(50), random.uniform(0.5, 1))
