"""A photograph as another clinic might have taken it: at any angle, scale and tint, and with clutter."""

from typing import NamedTuple

import cv2
import numpy as np

from training.dermoscopy.clutter import cluttered
from training.dermoscopy.photographs import Photograph, square_view, warped

_WHOLE_SHARE = 0.25  # of views that show the whole photograph, as when the lesion is first looked for


class Sample(NamedTuple):
    pixels: np.ndarray
    outlines: np.ndarray  # (outline, row, column): the share of each cell at stride 8
    shown: np.ndarray  # the cells that lie within the photograph
    teacher_grid: np.ndarray  # where each cell at stride 16 lies in the teachers' square, from -1 to 1


def augmented(photograph: Photograph, size: int, random: np.random.Generator) -> Sample:
    height, width = photograph.pixels.shape[:2]
    centre = np.array(photograph.centre)
    side = photograph.side * np.exp(random.uniform(-0.4, 0.15))
    if random.random() < _WHOLE_SHARE:
        centre = np.array([width, height]) / 2
        side = max(height, width) * random.uniform(0.8, 1.2)
    centre = centre + random.normal(0, 0.05 * side, 2)
    pose = (random.uniform(0, 2 * np.pi), random.random() < 0.5)
    view = square_view(centre, side, size, *pose)
    border = cv2.BORDER_REFLECT if random.random() < 0.7 else cv2.BORDER_CONSTANT
    pixels = _tinted(warped(photograph.pixels, view, size, border), random)

    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    half_view = square_view(centre, side, size // 2, *pose)[:2]
    outlines = cv2.warpAffine(photograph.outlines, half_view, (size // 2,) * 2, flags=flags, borderMode=border)
    shown = cv2.warpAffine(np.ones((height, width), np.uint8), half_view, (size // 2,) * 2, flags=flags)
    lesion = cv2.resize(outlines[..., 0], (size, size)) > 0
    pixels = cluttered(pixels, lesion | ~photograph.known[0], random)
    cells = outlines.reshape(size // 8, 4, size // 8, 4, -1).mean((1, 3), dtype=np.float32) / 255

    to_teacher = np.linalg.inv(square_view(photograph.centre, photograph.side, 2))
    to_teacher = to_teacher @ square_view(centre, side, size // 16, *pose)
    rows, columns = np.indices((size // 16,) * 2)
    grid = np.stack([columns, rows, np.ones_like(rows)], -1) @ to_teacher[:2].T - 0.5
    return Sample(pixels, cells.transpose(2, 0, 1), shown[2::4, 2::4].astype(np.float32), grid.astype(np.float32))


def _tinted(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    gains = np.exp(random.normal(0, 0.06, 3) + random.normal(0, 0.1))
    curves = gains * np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0, 0.18))
    pixels = cv2.LUT(pixels, (255 * curves.clip(0, 1)).astype(np.uint8)[None])
    saturation = np.exp(random.normal(0, 0.18))
    crosstalk = random.normal(0, 0.05, (3, 3))  # cameras' filters overlap differently
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + crosstalk - crosstalk.mean(axis=1, keepdims=True)
    pixels = cv2.transform(pixels, mixing)
    sharpening = random.uniform(-0.5, 1.2)
    pixels = cv2.addWeighted(pixels, 1 + sharpening, cv2.GaussianBlur(pixels, (5, 5), 1.0), -sharpening, 0)
    if random.random() < 0.2:
        _, compressed = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(40, 90))])
        return np.asarray(cv2.imdecode(compressed, cv2.IMREAD_COLOR))
    return pixels
