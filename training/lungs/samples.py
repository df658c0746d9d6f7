"""A training sample: a section that is bent, turned, cropped, given synthetic disease and windowed at random."""

import cv2
import numpy as np

from training.lungs.canvas import PIXEL_MM, SIDE, Random, blur, clouds, mix
from training.lungs.pleura import collapse, effusion, pneumothorax

VIEW = 128
_ROWS, _COLUMNS = (np.indices((VIEW, VIEW), np.float32) - (VIEW - 1) / 2) / VIEW
_UPRIGHT_SHARE = 0.65
_LEAST_SIDE = 300  # pixels of one lung, for it to collapse or be pressed aside


def make_sample(random: Random, packed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image from 0 to 1, its truth, and the truth's weights. The truth is in the order of the network's outputs."""
    hounsfield, lung, left, gas, doubt = packed.astype(np.float32)
    if random.random() < 0.15:
        hounsfield, lung, left, gas, doubt = (image[:, ::-1] for image in (hounsfield, lung, 1 - left, gas, doubt))
    upright = random.random() < _UPRIGHT_SHARE
    angle = float(random.normal(0, 0.1) if upright else random.uniform(-np.pi, np.pi))
    columns, rows, pixel_mm, shown, mirrored = _view(random, lung, angle, upright)
    hounsfield = blur(hounsfield, max(0.3, 0.3 * pixel_mm / PIXEL_MM))
    hounsfield, lung, left, gas, doubt = (
        cv2.remap(np.ascontiguousarray(image), columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for image in (hounsfield, lung, left, gas, doubt)
    )
    disease = np.zeros_like(lung)
    pleural = np.zeros_like(lung)
    behind = (rows - SIDE / 2) * PIXEL_MM
    side = lung * ((left > 0.5) == (random.random() < 0.5))
    fate = random.random() if np.count_nonzero(side > 0.5) > _LEAST_SIDE else 1
    if lung.max() > 0.5 and random.random() < (0.68 if 0.2 < fate < 0.88 else 0.25):
        disease = _add_disease(random, hounsfield, lung, pixel_mm, behind)
    if fate > 0.88 and np.count_nonzero(side > 0.5) > 3 * _LEAST_SIDE:
        disease = np.maximum(disease, _add_mass(random, hounsfield, side, pixel_mm))
    if fate < 0.05:
        disease = np.maximum(disease, collapse(random, hounsfield, side, behind))
    elif fate < 0.2:
        pleural = (pneumothorax if fate < 0.11 else effusion)(random, hounsfield, side, behind, pixel_mm)
        lung = lung - pleural
        disease *= lung > 0.5
    image = _windowed(random, hounsfield)
    if random.random() < 0.3:  # the scanner's round field of view
        outside = np.hypot(columns - SIDE / 2, rows - SIDE / 2 + random.normal(0, 8)) > random.uniform(95, 150)
        image[outside] = 0
        lung[outside] = 0
        gas[outside] = 0
    image[~shown] = random.choice([0, 0, 0, 0, image.mean(), 1])
    lung[~shown] = 0
    gas[~shown] = 0
    lung[mirrored] = 0
    gas[mirrored] = 0
    disease *= lung > 0
    pleural *= shown & ~mirrored
    back = np.broadcast_to(np.float32([np.sin(angle), np.cos(angle)])[:, None, None], (2, VIEW, VIEW))
    truth = np.concatenate([np.stack([np.clip((lung - 0.42) * 2 + 0.5, 0, 1), left, gas, disease, pleural]), back])
    known = 1 - doubt
    swallowed = gas * (np.hypot((columns - SIDE / 2) / 85, (rows - SIDE / 2) / 58) < 1)  # airways and bowel
    weights = np.stack(
        [
            known * (1 + 3 * disease + 3 * swallowed + pleural),
            lung * upright,
            known * (0.2 + swallowed),
            1.2 * lung * known,
            known * (0.5 + disease + 5 * pleural),
            lung,
            lung,
        ]
    )
    return image[None], truth.clip(-1, 1), weights


def _view(
    random: Random, lung: np.ndarray, angle: float, upright: bool
) -> tuple[np.ndarray, np.ndarray, float, np.ndarray, np.ndarray]:
    """Where each pixel lies on the canvas, its size, which pixels the picture covers, and which are reflections."""
    uniform = random.uniform
    x, y, width, depth = cv2.boundingRect((lung > 0.5).view(np.uint8))
    closeness = random.random()
    if width > 65 and depth > 35 and closeness < (0.6 if upright else 0.5):  # cropped to this slice's lungs
        span = max(width, depth) * uniform(1.0, 1.35)
        centre = np.array([x + width / 2, y + depth / 2])
    else:
        span = uniform(165, 225) if closeness < 0.85 else uniform(210, 320)
        centre = np.full(2, SIDE / 2)
        width = 165
        depth = 130
    centre += random.normal(0, 0.025 * span, 2)
    stretch = float(np.exp(random.normal(-0.08, 0.15)).clip(0.6, 1.25))
    cos = float(np.cos(angle))
    sin = float(np.sin(angle))
    across = (_COLUMNS * cos - _ROWS * sin) * span
    along = (_COLUMNS * sin + _ROWS * cos) * span * stretch
    half_width = width * uniform(0.49, 0.7) + 3
    half_depth = depth * uniform(0.49, 0.8) + 3
    within = (np.abs(across) < half_width) & (np.abs(along) < half_depth)
    shown = np.ones_like(within)
    mirrored = np.zeros_like(within)
    if (kind := random.random()) < 0.45:
        shown = within
    elif kind < 0.6:  # a crop that was turned on its own canvas, with the corners mirrored in
        half_width = width * uniform(0.5, 0.58) + 3
        half_depth = depth * uniform(0.5, 0.62) + 3
        turned = (across + 1j * along) * np.exp(1j * uniform(-0.9, 0.9))
        shown = (np.abs(turned.real) < half_width) & (np.abs(turned.imag) < half_depth)
        mirrored = (np.abs(across) > half_width) | (np.abs(along) > half_depth)
        across = 2 * across.clip(-half_width, half_width) - across
        along = 2 * along.clip(-half_depth, half_depth) - along
    bend = uniform(0.5, 4.5)
    columns = across + float(centre[0]) + bend * clouds(random, 3, VIEW) + 0.6 * clouds(random, 10, VIEW)
    rows = along + float(centre[1]) + bend * clouds(random, 3, VIEW) + 0.6 * clouds(random, 10, VIEW)
    return columns, rows, span * PIXEL_MM / VIEW, shown, mirrored


def _add_disease(
    random: Random, hounsfield: np.ndarray, lung: np.ndarray, pixel_mm: float, back: np.ndarray
) -> np.ndarray:
    """From a few faint patches to lungs that are white throughout, favouring the pleura and the back."""
    uniform = random.uniform
    inside = lung > 0.5
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 3) * pixel_mm
    outer = blur(cv2.resize(lung, (16, 16), interpolation=cv2.INTER_AREA), 3)
    outer = 1 - cv2.resize(outer / outer.max(), (VIEW, VIEW))
    liking = (
        uniform(0, 2.5) * np.exp(-depth / uniform(8, 25)) * outer**0.5
        + uniform(0, 2) * outer
        + uniform(-0.3, 1.6) * back / 70
    )
    extent = random.choice([uniform(0.01, 0.15), uniform(0.1, 0.5), uniform(0.4, 1)])
    healthy = hounsfield.copy()
    added = np.zeros_like(lung)
    for solid in (False, True):
        if random.random() < 0.25:
            continue
        liking = liking * uniform(0.6, 1) + clouds(random, uniform(2, 14), VIEW) * uniform(0.4, 1)
        field = liking + uniform(0.05, 0.45) * clouds(random, uniform(18, 50), VIEW)
        level = float(np.quantile(field[inside][::3], 1 - extent * (uniform(0.15, 0.85) if solid else 1)))
        share = np.clip((field - level) / uniform(0.05, 0.9) + 0.3, 0, 1)
        grain = clouds(random, uniform(35, 100), VIEW) + 0.7 * clouds(random, uniform(10, 30), VIEW)
        density = np.minimum((uniform(0.75, 1.15) if solid else uniform(0.15, 0.65)) + uniform(0.01, 0.14) * grain, 1)
        if solid and random.random() < 0.6:  # air bronchograms
            bronchi = (np.abs(clouds(random, uniform(10, 24), VIEW)) < 0.09) & (clouds(random, 14, VIEW) > 0.5)
            density *= 1 - blur(bronchi & (depth > 5), 0.5) * uniform(0.4, 1)
        if not solid and random.random() < 0.3:  # bands and thickened septa
            bands = blur(np.abs(clouds(random, uniform(8, 36), VIEW)) < 0.12, 0.6)
            density = np.minimum(density + bands * uniform(0.15, 0.6), 1)
        added = np.maximum(added, share * density)
    if random.random() < 0.4:
        added = np.maximum(added, _against_wall(random, inside & (depth < 2 * pixel_mm), outer, back, pixel_mm))
    mix(hounsfield, np.maximum(uniform(10, 55), healthy), added * np.minimum(lung * 1.6, 1))
    return np.clip((added - 0.06) / 0.1, 0, 1) * inside


def _add_mass(random: Random, hounsfield: np.ndarray, side: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Round and even, like the top of the diaphragm, from which only its surroundings tell it."""
    row, column = random.choice(np.argwhere(blur(side, 2) >= 0.9 * blur(side, 2).max()))
    away = np.hypot(_ROWS - _ROWS[row, column], _COLUMNS - _COLUMNS[row, column]) * VIEW * pixel_mm
    edge = random.uniform(6, 32) * (1 + random.uniform(0, 0.15) * clouds(random, 14, VIEW))
    share = np.clip((edge - away) / pixel_mm + 0.5, 0, 1) * np.minimum(side * 1.6, 1)
    mix(hounsfield, np.maximum(min(random.uniform(-680, 500), 40), hounsfield), share)
    return share * (side > 0.5)


def _against_wall(
    random: Random, pleura: np.ndarray, outer: np.ndarray, back: np.ndarray, pixel_mm: float
) -> np.ndarray:
    """One patch that is as white as the wall that it lies on, so that only the ribs' curve shows the lung's end."""
    places = np.argwhere(pleura)
    if not len(places):
        return np.zeros_like(outer)
    liking = (outer + back / 90)[pleura] + random.normal(0, 0.5, len(places))
    row, column = places[liking.argmax()]
    away = np.hypot(_ROWS - _ROWS[row, column], _COLUMNS - _COLUMNS[row, column]) * VIEW * pixel_mm
    core = (1 - away / random.uniform(14, 45)) + 0.22 * clouds(random, random.uniform(10, 30), VIEW)
    grain = 1 + random.uniform(0, 0.08) * clouds(random, 50, VIEW)
    return np.clip(core / random.uniform(0.1, 0.6), 0, 1) * np.minimum(random.uniform(0.9, 1.1) * grain, 1)


def _windowed(random: Random, hounsfield: np.ndarray) -> np.ndarray:
    uniform = random.uniform
    grain = random.standard_normal((VIEW, VIEW), np.float32) * uniform(2, 50) * random.random() ** 1.5
    if random.random() < 0.2:  # streaks between the shoulders
        streaks = cv2.resize(random.standard_normal((90, 5), np.float32), (VIEW, VIEW))
        grain += streaks * uniform(10, 50) * clouds(random, 2, VIEW).clip(0, 1)
    if random.random() < 0.15:  # cut from thick coronal or sagittal slices
        spreads = random.permutation([0.1, uniform(0.6, 1.3)])
        hounsfield = cv2.GaussianBlur(hounsfield, (7, 7), spreads[0], sigmaY=spreads[1])
    sharpening = uniform(-0.7, 0.7)
    hounsfield = hounsfield + sharpening * (hounsfield - blur(hounsfield, 0.8)) + grain
    kind = random.random()
    if kind < 0.22:
        low = -1200.0
        high = 350.0
    elif kind < 0.8:  # lung windows
        low = uniform(-1500, -1000)
        high = uniform(20, 300) if random.random() < 0.9 else uniform(-300, 20)
    elif kind < 0.91:  # wide and bone windows
        low = uniform(-1100, -550)
        high = uniform(350, 1600)
    else:  # soft-tissue windows
        low = uniform(-260, -120)
        high = uniform(180, 320)
    return np.clip((hounsfield - low) / (high - low), 0, 1) ** float(np.exp(random.normal(0, 0.08)))
