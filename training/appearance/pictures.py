"""Synthetic pictures, and changes to real ones. Each is (row, column, RGB) from 0 to 1."""

import cv2
import numpy as np

SIDE = 192
Random = np.random.Generator
_Y, _X = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j].astype(np.float32)


def clouds(random: Random, cells: float) -> np.ndarray:
    """Smooth noise of unit spread, with about that many blobs a side."""
    coarse = random.standard_normal((max(2, round(cells)),) * 2, dtype=np.float32)
    return cv2.resize(coarse, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def painted(picture: np.ndarray, where: np.ndarray, colour: np.ndarray, blur: float = 0.6) -> np.ndarray:
    opacity = cv2.GaussianBlur(where.astype(np.float32), (0, 0), blur)[..., None]
    return picture * (1 - opacity) + opacity * np.asarray(colour, np.float32)


def cropped(random: Random, pixels: np.ndarray, least: float = 0.6) -> np.ndarray:
    """A part of the bytes, turned by quarters."""
    height, width = (round(side * random.uniform(least, 1)) for side in pixels.shape[:2])
    top = random.integers(pixels.shape[0] - height + 1)
    left = random.integers(pixels.shape[1] - width + 1)
    part = cv2.resize(pixels[top : top + height, left : left + width], (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.rot90(part, random.integers(4)).astype(np.float32) / 255


def by_another_camera(random: Random, picture: np.ndarray) -> np.ndarray:
    """Other colours, contrast, sharpness, grain and frame, none of which may tell a kind of picture."""
    grey = picture.mean(axis=2, keepdims=True)
    picture = grey + (picture - grey) * random.uniform(0.6, 1.6)
    middle = np.median(picture[::4, ::4], axis=(0, 1))
    picture = middle + (picture - middle) * random.uniform(0.8, 1.9)
    picture = picture * random.uniform(0.88, 1.12, 3) * random.uniform(0.85, max(0.9, 1 / max(middle.max(), 0.6)))
    picture = picture.astype(np.float32)
    picture += random.uniform(-0.6, 1.5) * (picture - cv2.GaussianBlur(picture, (0, 0), 1))
    picture += random.uniform(0, 0.02) * random.standard_normal((SIDE, SIDE, 1), dtype=np.float32)
    frame = random.integers(4)
    if frame == 0:
        picture = painted(picture, np.hypot(_X, _Y * random.uniform(0.7, 1)) > random.uniform(0.9, 1.3), [0] * 3, 3)
    if frame == 1:
        left, top, right, bottom = random.uniform(0.9, 1.02, 4)
        picture = painted(picture, (-left > _X) | (-top > _Y) | (right < _X) | (bottom < _Y), [0.02] * 3)
    return picture.clip(0, 1)


def with_bubbles(random: Random, picture: np.ndarray) -> np.ndarray:
    """The bright specks and rings of immersion fluid, which must not pass for the gloss of dry skin."""
    specks = np.zeros((SIDE, SIDE), np.uint8)
    for centre in random.normal(SIDE / 2, SIDE / 4, (random.integers(3, 40), 2)).astype(int).tolist():
        cv2.circle(specks, centre, int(random.exponential(1.2)), (1,))
    return painted(picture, specks * random.uniform(0.3, 1), [1] * 3, 0.5)


def without_dermoscope(random: Random, picture: np.ndarray) -> np.ndarray:
    """As a plain camera would see the lesion: under a glossy relief, from further off, and often beside a ruler."""
    is_far = random.random() < 0.5
    if is_far:
        skin = np.median(picture[np.hypot(_X, _Y) > 0.8], axis=0)
        zoom = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.uniform(0, 360), random.uniform(0.15, 0.4))
        faded = painted(picture, np.hypot(_X, _Y) > 0.8, skin, 8)
        picture = cv2.warpAffine(faded, zoom, (SIDE, SIDE), borderValue=skin.tolist())
        picture *= 1 + random.uniform(0.05, 0.2) * clouds(random, 2.5)[..., None]
    picture = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.3, 1.2))
    grain = random.standard_normal((random.integers(50, 190), random.integers(25, 120)), dtype=np.float32)
    turn = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.uniform(0, 180), 1.5)
    relief = cv2.warpAffine(cv2.resize(grain, (SIDE * 2 // 3,) * 2), turn, (SIDE, SIDE), borderMode=cv2.BORDER_WRAP)
    lit = np.exp(-((_X - random.normal(0, 0.2)) ** 2 + (_Y - random.normal(0, 0.2)) ** 2) / random.uniform(0.1, 1))
    picture = picture * (1 + random.uniform(0.02, 0.05 if is_far else 0.1) * relief[..., None])
    glints = random.uniform(0.1 if is_far else 0.35, 0.9) * np.clip(lit * relief - random.uniform(0.1, 0.6), 0, 1)
    picture += (1 - picture) * glints[..., None]
    return _beside_ruler(random, picture) if random.random() < (0.6 if is_far else 0.15) else picture


def _beside_ruler(random: Random, picture: np.ndarray) -> np.ndarray:
    angle = random.integers(4) * np.pi / 2 + random.normal(0, 0.2)
    along = _X * np.cos(angle) + _Y * np.sin(angle)
    across = _Y * np.cos(angle) - _X * np.sin(angle) - random.uniform(0.2, 0.6)
    ruler = (across > 0) & (across < random.uniform(0.3, 1))
    step = random.uniform(0.03, 0.14)
    marks = along % step < 0.014
    if random.random() < 0.3:
        marks |= across % step < 0.014
    else:
        marks &= across < np.where(along % (5 * step) < step, 0.25, 0.14)
    picture = painted(picture, ruler, random.uniform(0.65, 1) * random.uniform(0.93, 1, 3))
    return painted(picture, ruler & marks, [0.1] * 3, 0.4)


def retina(random: Random) -> np.ndarray:
    """Vessels that branch from a bright disc."""
    colour = np.array([1, random.uniform(0.3, 0.7), random.uniform(0.05, 0.4)]) * random.uniform(0.45, 0.95)
    picture = colour * (1 - random.uniform(0, 0.4) * (_X**2 + _Y**2) + 0.03 * clouds(random, 12))[..., None]
    disc = np.array([random.uniform(-0.9, 0.9), random.normal(0, 0.15)])
    macula = np.hypot(_X - disc[0] + 0.7 * np.sign(disc[0]), _Y - disc[1]) < 0.12
    picture = painted(picture, macula, colour * random.uniform(0.4, 0.9), 7)
    picture = painted(
        picture, np.hypot(_X - disc[0], _Y - disc[1]) < random.uniform(0.1, 0.2), colour + random.uniform(0.1, 0.35), 3
    )
    vessels = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
    tips = [((disc + 1) * SIDE, angle, random.uniform(2.5, 6)) for angle in random.uniform(0, 2 * np.pi, 8)]
    while tips:
        start, angle, width = tips.pop()
        headings = angle + np.cumsum(random.normal(random.normal(0, 0.06), 0.18, 8))
        path = start + np.cumsum(random.uniform(5, 10) * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
        cv2.polylines(vessels, [np.vstack([start, path]).astype(np.int32)], False, (255,), round(width), cv2.LINE_AA)
        if width > 1.6:
            tips += [(path[-1], headings[-1], 0.8 * width), (path[3], angle + random.normal(0, 0.9), 0.45 * width)]
    strength = random.uniform(0.2, 0.8) * cv2.resize(vessels, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / 255
    picture = painted(picture, strength, colour * (0.7, 0.35, 0.45), 0.4)
    return np.rot90(painted(picture, np.hypot(_X, _Y) > random.uniform(0.9, 1.4), [0] * 3), random.integers(4))


def stained_tissue(random: Random) -> np.ndarray:
    """Nuclei in fibrous tissue, with gaps."""
    stroma = np.array([(0.9, 0.6, 0.75), (0.75, 0.5, 0.75), (0.7, 0.55, 0.4), (0.8, 0.8, 0.85)][random.integers(4)])
    picture = stroma * (1 + 0.07 * clouds(random, random.uniform(20, 120)) + 0.06 * clouds(random, 10))[..., None]
    nuclei = clouds(random, random.uniform(20, 130)) + 0.6 * clouds(random, 8) > random.uniform(0.4, 1.8)
    picture = painted(picture, nuclei, np.array([0.35, 0.2, 0.5]) * random.uniform(0.6, 1.4, 3))
    return painted(picture, clouds(random, random.uniform(4, 40)) > random.uniform(0.5, 2.2), [0.95] * 3, 1)


def shapes(random: Random) -> np.ndarray:
    """Overlapping shaded and textured shapes, which stand for all the kinds of picture that there is none of."""
    base = random.random(3)
    picture = np.full((SIDE, SIDE, 3), base, np.float32)
    for _ in range(random.integers(3, 25)):
        x, y = random.uniform(-1, 1, 2)
        across, down = random.uniform(0.08, 0.9, 2)
        distance = np.hypot((_X - x) / across, (_Y - y) / down) + random.uniform(0, 0.3) * clouds(random, 5)
        shade = 1 - random.uniform(0, 0.5) * distance + random.uniform(0, 0.1) * clouds(random, random.uniform(5, 150))
        colour = (base + random.normal(0, 0.12, 3) + random.normal(0, 0.2)) * shade[..., None]
        picture = painted(picture, distance < 1, colour, random.uniform(0.3, 2))
    return picture
