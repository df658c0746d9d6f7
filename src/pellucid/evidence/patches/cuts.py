"""The part of a picture that is read, at the size at which it is read."""

from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.anatomy.feature_maps import in_cells
from pellucid.anatomy.photo_view import PhotoView
from pellucid.core.photos import resized

PATCH = 14  # pixels
_RIM = 0.12  # of the region's length

Box = tuple[int, int, int, int]
"""Left, top, right and bottom."""


@dataclass(frozen=True, eq=False)
class Cut:
    pixels: np.ndarray  # in whole patches
    box: Box  # in the picture
    inside: np.ndarray  # (row, column): each patch's share that lies in the region or its rim


def field_of(view: PhotoView) -> Box:
    """The region with its rim, or else the whole picture."""
    left, top, width, height = cv2.boundingRect(view.inside.view(np.uint8))
    rim = round(_RIM * max(width, height))
    bottom, right = np.minimum([top + height + rim, left + width + rim], view.inside.shape).tolist()
    return max(left - rim, 0), max(top - rim, 0), right, bottom


def cut_of(view: PhotoView, side: int) -> Cut:
    """It keeps the field's shape, with no more patches than a square of `side` pixels has."""
    left, top, right, bottom = box = field_of(view)
    most = (side // PATCH) ** 2
    rows = int(np.clip(round(np.sqrt(most * (bottom - top) / (right - left))), 1, most))
    columns = most // rows
    pixels = resized(view.pixels[top:bottom, left:right], columns * PATCH, rows * PATCH)
    if not view.origin:
        return Cut(pixels, box, np.ones((rows, columns), np.float32))
    region = resized(view.inside[top:bottom, left:right] * np.uint8(255), columns * PATCH, rows * PATCH)
    away = cv2.distanceTransform((region < region.max() / 2).view(np.uint8), cv2.DIST_L2, 3)
    beyond = away - _RIM / (1 + 2 * _RIM) * max(region.shape)
    # The network sees far, so whatever lies beyond the rim is painted over.
    rim = pixels[(away > 0) & (beyond <= 0)]
    plain = np.full(pixels.shape, np.median(rim, axis=0) if len(rim) else 0, np.uint8)
    cover = np.clip(beyond / PATCH, 0, 1)
    painted = cv2.blendLinear(pixels, plain, 1 - cover, cover)
    return Cut(painted, box, in_cells((beyond <= 0) * np.uint8(255), (rows, columns)))
