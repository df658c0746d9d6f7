"""Frames and the layers drawn over them, as data addresses that a page can hold."""

import base64
import io
from typing import Any

import cv2
import numpy as np
from PIL import Image

from pellucid.core.places import Heatmap, Picture, Polygons

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
EVIDENCE_COLOUR, REGION_COLOUR = (230, 159, 0), (86, 180, 233)
# Skin is orange, so maps are not.
_MAP_COLOUR = (0, 255, 255)
_LONG_SIDE = 720
_MAP_SIDE = 240
_FRACTION_BITS = 4
_JAW_PIXELS = 9


def _address(image: Image.Image, kind: str, **options: Any) -> str:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def frame_address(pixels: np.ndarray) -> str:
    image = Image.fromarray(pixels)
    image.thumbnail((_LONG_SIDE, _LONG_SIDE))
    return _address(image, "png") if pixels.size < 200 * 200 else _address(image, "jpeg", quality=88)


def frame_size(picture: Picture) -> np.ndarray:
    """Width and height in the picture's pixels."""
    return np.array(next(iter(picture.frames.values())).shape[1::-1])


def display_size(picture: Picture, long_side: int = _LONG_SIDE) -> tuple[int, int]:
    """Width and height on the page, in true proportion where pixels are not square."""
    extent = frame_size(picture) * (picture.pixel_mm or (1, 1))[::-1]
    width, height = np.maximum(np.rint(extent * long_side / extent.max()), 1).astype(int).tolist()
    return width, height


def marks_address(
    picture: Picture, colour: tuple[int, int, int], contours: Polygons, lines: Polygons = (), calipers: Polygons = ()
) -> str:
    width, height = display_size(picture)
    zoom = (width, height) / frame_size(picture)
    # A closing point makes OpenCV draw a one-pixel contour as a dot.
    closed = [np.vstack([points, points[:1]]) for points in contours]
    paths = [(points - picture.origin + 0.5) * zoom - 0.5 for points in (*closed, *lines, *calipers)]
    for start, end in paths[len(paths) - len(calipers) :]:
        jaw = (end - start)[::-1] * (1, -1) * _JAW_PIXELS / max(float(np.linalg.norm(end - start)), 1e-6)
        paths += [np.array([tip - jaw, tip + jaw]) for tip in (start, end)]
    canvas, thickness = np.zeros((height, width), np.uint8), 3 if zoom.min() > 6 else 2 if len(paths) < 150 else 1
    fixed = [np.rint(points * 2**_FRACTION_BITS).astype(np.int32) for points in paths]
    cv2.polylines(canvas, fixed, False, (1,), thickness, shift=_FRACTION_BITS)
    image = Image.fromarray(canvas)
    image.putpalette([0, 0, 0, *colour])
    return _address(image, "png", transparency=0, bits=1, compress_level=3)


def map_address(heatmap: Heatmap, picture: Picture) -> str:
    width, height = display_size(picture, _MAP_SIDE)
    zoom = (width, height) / frame_size(picture)
    left, top, right, bottom = np.rint(np.multiply(heatmap.box, np.tile(zoom, 2))).astype(int)
    inner = (max(right - left, 1), max(bottom - top, 1))
    strength = cv2.resize(heatmap.values.astype(np.float32), inner, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    layer = Image.new("L", (width, height))
    layer.paste(Image.fromarray(np.rint(strength * 31).astype(np.uint8)), (left, top))
    layer.putpalette(_MAP_COLOUR * 32)
    return _address(layer, "png", transparency=bytes(range(0, 160, 5)))
