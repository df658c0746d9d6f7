"""Synthetic images that hold no lungs, though some are dark where lungs would be."""

import numpy as np

from training.lungs.canvas import Random, Section, X, Y, blank, blur, clouds, oval, reach


def draw_other(random: Random) -> Section:
    hounsfield = random.choice([_head, _head, _blobs, _spots])(random)
    return Section(blur(hounsfield, 0.55), gas=blur(hounsfield < -950, 0.5))


def _head(random: Random) -> np.ndarray:
    """A skull with sinuses, or with the dark ventricles and eyes of an MRI."""
    uniform = random.uniform
    scale = uniform(1, 1.6)
    away = reach(0, 0, uniform(62, 80) * scale, uniform(80, 102) * scale, power=uniform(2, 2.5))
    away += 0.015 * clouds(random, 9)
    magnetic = random.random() < 0.4
    image = blank(-1000)
    image[np.abs(reach(0, 0, 100 * scale, 115 * scale) - 1) + (Y < 0) < uniform(-0.01, 0.02)] = 200
    image[away < 1] = uniform(-60, 60)
    image[away < 0.94] = -900 if magnetic else uniform(500, 1200)
    brain = uniform(-600, 0) + uniform(50, 200) * np.tanh(2 * clouds(random, 50)) if magnetic else blank(30)
    inside = away < uniform(0.8, 0.89)
    image[inside] = brain[inside]
    if not magnetic and random.random() < 0.6:
        image[inside & (np.abs(clouds(random, 16)) < uniform(0.1, 0.5)) & (uniform(-40, 30) > Y)] = 700
    for _ in range(random.integers(0, 4)):
        x = uniform(4, 45) * scale
        y = uniform(-70, 25) * scale
        size = uniform(4, 19) * scale
        depth = size * uniform(0.8, 2)
        turn = uniform(-0.6, 0.6)
        for side in (-1, 1):
            if not magnetic:
                image[oval(side * x, y, size + 3, depth + 3, side * turn) & (away < 1)] = 600
            image[oval(side * x, y, size, depth, side * turn) & (away < 0.93)] = (
                uniform(-1000, -800) if magnetic else -1000
            )
    return image


def _blobs(random: Random) -> np.ndarray:
    field = sum(clouds(random, random.uniform(2, 140) * random.random()) * random.random() for _ in range(3))
    image = random.uniform(-800, 0) + random.uniform(100, 600) * np.tanh(field * random.uniform(0.5, 4))
    if random.random() < 0.5:
        image[reach(0, 0, *random.uniform(90, 200, 2)) > 1] = -1000
    return np.maximum(image, -1000)


def _spots(random: Random) -> np.ndarray:
    """Plain shapes on a plain ground, like a mole, a cyst or a test pattern."""
    uniform = random.uniform
    image = uniform(-1000, 200) + uniform(0, 60) * clouds(random, uniform(2, 100)) + uniform(-1, 1) * X
    for _ in range(random.integers(1, 4)):
        shape = reach(*random.normal(0, 35, 2), *uniform(20, 130, 2), uniform(0, 3), random.choice([2, 2, 12]))
        share = blur(shape + uniform(0, 0.15) * clouds(random, 16) < 1, uniform(0.5, 5))
        image += (uniform(-1000, 200) + uniform(0, 120) * clouds(random, uniform(8, 90)) - image) * share
    return np.maximum(image, -1000)
