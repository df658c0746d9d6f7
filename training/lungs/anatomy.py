"""Synthetic slices of a healthy chest, at any height from the upper abdomen to the neck."""

import cv2
import numpy as np

from training.lungs.canvas import Random, Section, X, Y, blank, blur, clouds, distance_to, mix, oval, reach, stroke
from training.lungs.trunk import add_bones, add_organs, draw_trunk
from training.lungs.vessels import add_vessels


def draw_chest(random: Random) -> Section:
    """Height runs from 0, where the lungs end behind the diaphragm, to 1 at their apices."""
    uniform = random.uniform
    height = uniform(*random.choice([(-0.15, 1.06), (0.0, 0.38), (0.3, 0.9)], p=[0.55, 0.2, 0.25]))
    taper = float(np.interp(height, [-0.2, 0.2, 0.5, 0.7, 0.85, 0.95, 1.0], [0.98, 1, 0.95, 0.85, 0.67, 0.46, 0.34]))
    width = uniform(115, 150) * float(np.interp(taper, [0.34, 1], [0.47, 1]))
    depth = uniform(75, 108) * taper
    spine = depth - uniform(24, 36) * taper
    cage = reach(0, 0, width, depth, power=uniform(2.0, 2.9)) + 0.018 * clouds(random, 7) < 1
    cage &= (depth * uniform(0.85, 1.1) * -1 - uniform(0, 0.003) * X**2) < Y
    hounsfield, body = draw_trunk(random, cage, width, depth, height)
    middle, airway = _mediastinum(random, hounsfield, cage, depth, spine, height)
    rounding = uniform(1.2, 3) if height < 0.75 else uniform(3, 7)
    room = blur(cage & ~middle, rounding) > 0.5
    septum = uniform(-8, 16) * np.clip(-Y / depth, 0, 1) + 3 * clouds(random, 5)
    room &= np.abs(X - septum) > uniform(0, 2.5)
    lung = _clear_of_diaphragm(random, width, depth, height) * room
    if height > 0.93:
        lung *= np.clip((distance_to(~room) - (height - 0.93) * 220) / uniform(2, 12) + 0.5, 0, 1)
    elif height > 0.7:
        lung *= np.clip(distance_to(~cage) / uniform(1, 7), 0, 1)
    gas = blur(airway | ~body, 0.5)
    if height < 0.5:
        below = cage & (distance_to(lung > 0.1) > uniform(2, 7)) & ~oval(0, spine, 38, 45)
        if height > 0.19:
            below &= ~middle
        hounsfield[room] = uniform(10, 60)
        gas += add_organs(random, hounsfield, below, width, depth, bowel=height < 0.36)
    add_bones(random, hounsfield, cage, spine, depth, height)
    parenchyma = (
        uniform(-920, -740) + uniform(0, 11) ** 2 * Y / depth + uniform(5, 22) * clouds(random, uniform(8, 110))
    )
    trunks, bronchi = add_vessels(random, parenchyma, width, spine, height)
    mix(hounsfield, parenchyma, lung)
    hounsfield[trunks & room] = uniform(30, 140)
    gas = np.maximum(gas, blur(bronchi & cage, 0.5))
    mix(hounsfield, -1000.0, np.minimum(gas, 1) * body)
    lung = lung * ~trunks * (1 - np.minimum(gas, 1))
    return Section(blur(hounsfield, 0.55), blur(lung, 0.55), blur(septum < X, 0.5), np.minimum(gas, 1))


def _mediastinum(
    random: Random, hounsfield: np.ndarray, cage: np.ndarray, depth: float, spine: float, height: float
) -> tuple[np.ndarray, np.ndarray]:
    """Paints the heart and great vessels, and gives all that lies between the lungs, and the airway in it."""
    uniform = random.uniform
    normal = random.normal
    parts = []
    if height < 0.74:
        parts.append(oval(uniform(8, 30), spine - uniform(8, 30), *[uniform(11, 17)] * 2))
    if 0.19 < height < 0.62:
        size = float(np.interp(height, [0.19, 0.3, 0.45, 0.62], [0.8, 1, 0.92, 0.55])) * uniform(0.8, 1.25)
        x = uniform(5, 32) * size
        y = -depth * uniform(0.3, 0.5)
        parts.append(oval(x, y, 66 * size, uniform(42, 54) * size, -uniform(0.2, 0.8)))
        parts.append(oval(x - 36 * size, y + normal(6, 6), 26 * size, 32 * size))
        parts.append(oval(normal(3, 5), spine - uniform(42, 60), 34 * size, 20 * size))
    if 0.55 < height < 0.74:
        parts.append(oval(normal(-8, 4), -depth * uniform(0.3, 0.5), *[uniform(15, 21)] * 2))
        parts.append(oval(normal(22, 4), -depth * uniform(0.1, 0.35), uniform(13, 18), uniform(18, 36), normal(0, 0.3)))
    if 0.7 < height < 0.82:
        parts.append(
            oval(normal(13, 4), normal(-3, 5), uniform(13, 19), depth * uniform(0.45, 0.65), -uniform(0.3, 0.7))
        )
    if height > 0.55:
        parts.append(oval(normal(-25, 3), -depth * uniform(0.15, 0.4), 10, 12))
    if height > 0.8:
        parts += [oval(normal(8, 16), -depth * uniform(0.2, 0.8), uniform(5, 16), uniform(5, 9)) for _ in range(4)]
    airway = blank() > 0
    level = spine - uniform(34, 52)
    if height > 0.66:
        airway = oval(normal(-5, 6), level, uniform(6, 12) * (1.5 if height < 0.69 else 1), uniform(6, 14))
    elif height > 0.56:
        for side in (-1, 1):
            x = side * ((0.67 - height) * 260 + 4) - 3
            airway |= oval(x, level + normal(0, 3), uniform(6, 15), uniform(4.5, 7.5), normal(0, 0.35))
    if random.random() < 0.3:  # the oesophagus
        airway |= oval(normal(4, 5), spine - uniform(22, 28), uniform(2, 7), uniform(2, 5))
    middle = oval(0, spine, uniform(17, 24), uniform(16, 21)) | (distance_to(airway) < uniform(1.5, 4))
    middle |= (spine < Y) & (np.abs(X) < 17 + np.maximum(Y - spine, 0) ** 2 * uniform(0.008, 0.035))
    middle |= stroke((0, spine), (0, -depth * 0.3), uniform(4, 26) if height < 0.75 else uniform(22, 44))
    if random.random() < 0.75:  # fat behind the sternum
        middle |= oval(normal(3, 5), -depth * 0.6, uniform(4, 26), depth * uniform(0.3, 0.65))
    organs = np.any(parts, axis=0)
    middle = blur(middle | (distance_to(organs) < uniform(1, 5)), uniform(1, 3.5)) > 0.42
    hounsfield[cage] = (uniform(-100, 10) + 20 * clouds(random, 40))[cage]
    contrast = uniform(100, 400) if random.random() < 0.25 else 0
    for part in parts:
        hounsfield[part & cage] = uniform(30, 50) + contrast * uniform(0.3, 1)
    return middle, airway


def _clear_of_diaphragm(random: Random, width: float, depth: float, height: float) -> np.ndarray:
    """The share of the slice's thickness that lies above both domes."""
    uniform = random.uniform
    domes = []
    for side, top in ((-1, uniform(0.22, 0.4)), (1, uniform(0.16, 0.38))):
        centre = side * width * uniform(0.3, 0.6), -depth * uniform(0.0, 0.35)
        away = reach(*centre, width * uniform(0.5, 0.8), depth * uniform(1.1, 1.4))
        domes.append(top * (1 - away ** uniform(2.0, 3.8)))
    floor = cv2.max(*domes) + 0.006 * clouds(random, 12)
    return np.clip((height - floor) / uniform(0.005, 0.04) + 0.5, 0, 1) * (height > -0.04)
