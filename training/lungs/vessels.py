"""The vessels and bronchi of synthetic lungs."""

import cv2
import numpy as np

from training.lungs.canvas import PIXEL_MM, SIDE, Random, blank, blur, distance_to, mix, oval, stroke

_FINER = 2  # vessels are thinner than a pixel


def add_vessels(
    random: Random, parenchyma: np.ndarray, width: float, spine: float, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """Paints the lungs' own vessels, and gives the trunks and the bronchi of the hila, which are not lung."""
    uniform = random.uniform
    normal = random.normal
    fine = np.zeros((SIDE * _FINER,) * 2, np.uint8)
    trunks = blank() > 0
    bronchi = blank() > 0
    nearness = float(np.exp(-(((height - 0.53) / 0.22) ** 2)))
    length = uniform(2, 16)  # a thick slice shows more of each vessel
    for side in (-1, 1):
        hilum = np.array([side * uniform(38, 54), spine - uniform(30, 55)])
        for _ in range(random.integers(40, 220)):
            angle = uniform(0, 2 * np.pi)
            away = width * uniform(0.02, 1) ** 0.7
            calibre = uniform(0.3, 1) ** 2 * (1 + (3 + 3 * nearness) * np.exp(-away / 45))
            start = hilum + away * _heading(angle)
            _line(fine, start, start + uniform(0, length) * _heading(angle + normal(0, 0.4)), calibre)
        for _ in range(random.poisson(0.5 + 5 * nearness)):
            angle = (side < 0) * np.pi + uniform(-1.7, 1.7)
            _branch(random, fine, hilum + normal(0, 7, 2), angle, uniform(1.5, 3 + 3.5 * nearness))
        if 0.42 < height < 0.68:
            root = (side * 10.0, hilum[1] + normal(-6, 5))
            trunks |= stroke(root, tuple(hilum), uniform(9, 22))
            for _ in range(random.integers(1, 4)):
                trunks |= oval(*(hilum + normal(0, 6, 2)), uniform(5, 10), uniform(5, 11), uniform(0, 3))
            if random.random() < 0.8:
                end = hilum + normal(0, 6, 2)
                bronchi |= stroke((end[0] - side * uniform(0, 28), end[1] + normal(0, 4)), tuple(end), uniform(3, 10))
        for _ in range(random.poisson(4 * nearness)):
            x, y = hilum + normal(0, 11, 2) + (side * 12, 8)
            radius = uniform(1.5, 3.2)
            parenchyma[
                oval(x, y, radius + 1.5, radius + 1.5) | oval(x + 6, y + normal(0, 4), radius + 1, radius + 2)
            ] = -80
            parenchyma[oval(x, y, radius, radius)] = -950
    share = cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)
    mix(parenchyma, uniform(-150, 80), share)
    return (blur(trunks, 1.2) > 0.45) | (distance_to(bronchi) < 2), bronchi


def _heading(angle: float) -> np.ndarray:
    return np.array([np.cos(angle), np.sin(angle)])


def _line(fine: np.ndarray, start: np.ndarray, end: np.ndarray, calibre: float) -> None:
    first, last = (tuple(((point / PIXEL_MM + SIDE / 2) * _FINER).astype(int).tolist()) for point in (start, end))
    cv2.line(fine, first, last, (min(255, 70 + 70 * calibre),), max(1, round(calibre / PIXEL_MM * _FINER)))


def _branch(random: Random, fine: np.ndarray, start: np.ndarray, angle: float, calibre: float) -> None:
    end = start + random.uniform(8, 22) * _heading(angle)
    _line(fine, start, end, calibre)
    for turn in (-1, 1):
        if calibre > 1 and random.random() < 0.65:
            _branch(random, fine, end, angle + turn * random.uniform(0.05, 0.55), calibre * random.uniform(0.55, 0.8))
