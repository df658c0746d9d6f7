"""Synthetic collapse of a lung, and air or fluid between a lung and the wall. Each paints the image."""

import cv2
import numpy as np

from training.lungs.canvas import Random, blur, clouds, mix


def collapse(random: Random, hounsfield: np.ndarray, side: np.ndarray, back: np.ndarray) -> np.ndarray:
    """All of one lung loses its air, or all behind a fissure. Gives that part."""
    size = len(side)
    airless = np.minimum(side * 2, 1)
    if random.random() < 0.4:
        airless *= np.clip((back + 8 * clouds(random, 4, size) - random.uniform(-50, 20)) / 3, 0, 1)
    dense = random.uniform(10, 55) + random.uniform(0, 15) * clouds(random, 60, size)
    if random.random() < 0.4:  # air bronchograms
        bronchi = (np.abs(clouds(random, 16, size)) < 0.07) & (clouds(random, 10, size) > 0.7)
        dense -= random.uniform(300, 900) * blur(bronchi, 0.5)
    mix(hounsfield, dense, airless)
    return airless * (side > 0.5)


def pneumothorax(
    random: Random, hounsfield: np.ndarray, side: np.ndarray, back: np.ndarray, pixel_mm: float
) -> np.ndarray:
    """Air rises to the front, and holds no vessels. Gives its place."""
    lie = 1 - random.uniform(0, 1.5) * back / 70 + 0.15 * clouds(random, 4, len(side))
    gap = np.exp(random.uniform(1.9, 3.5)) * lie - _depth(side, pixel_mm)
    space = np.clip(gap / pixel_mm + 0.5, 0, 1) * (side > 0.1)
    hounsfield += random.uniform(0, 200) * np.exp(-((gap / pixel_mm + 0.8) ** 2)) * (side > 0.9)  # the lung's pleura
    # Where the wall blurs into the lung, it now blurs into air.
    air = -1000 + 1030 * np.clip(1 - side, 0, 1)
    mix(hounsfield, air, space)
    return space * side


def effusion(random: Random, hounsfield: np.ndarray, side: np.ndarray, back: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Fluid is even, lies at the back, and climbs the wall in a smooth meniscus. Gives its place."""
    sinking = blur(back - random.uniform(0.5, 1.2) * np.minimum(_depth(side, pixel_mm), 30), 2.5)
    level = np.quantile(sinking[side > 0.5], random.uniform(0.45, 0.9))
    space = np.clip((sinking - level) / pixel_mm + 0.5, 0, 1) * np.minimum(side * 3, 1)
    mix(hounsfield, random.uniform(-5, 20), space)
    return space * side


def _depth(side: np.ndarray, pixel_mm: float) -> np.ndarray:
    return cv2.distanceTransform((side > 0.5).view(np.uint8), cv2.DIST_L2, 5) * pixel_mm
