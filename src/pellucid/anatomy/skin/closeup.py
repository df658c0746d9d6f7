"""A lesion in a standard pose, so that the dermoscope's angle and zoom change nothing that is read from it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pellucid.anatomy.photo_view import PhotoView
from pellucid.core.photos import blurred_for, outer_borders, warped

SIDE = 224
SQUARE = (SIDE, SIDE)
_MARGIN = 1.12
_SMALLEST_REACH = 8.0  # pixels
_SKIN_RING = (3, 18)  # pixels of the square, beyond the border
_DARKEST_SKIN = 40
REFERENCE_SKIN = np.array([215.0, 180.0, 165.0], np.float32)


@dataclass(frozen=True, eq=False)
class Closeup:
    """A square about the lesion's centroid, with its long axis level."""

    pixels: np.ndarray
    lesion: np.ndarray  # each pixel's share that is lesion
    shown: np.ndarray  # False beyond the photograph's edge
    to_photo: np.ndarray  # 2x3, from the square's (x, y)

    @cached_property
    def inside(self) -> np.ndarray:
        return self.lesion >= self.lesion.max() / 2

    @cached_property
    def distance(self) -> np.ndarray:
        """Outwards from the lesion, in pixels."""
        return cv2.distanceTransform((~self.inside).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)

    @cached_property
    def skin(self) -> np.ndarray:
        """The median colour around the lesion; where no skin shows, the lesion's lightest."""
        ring = (self.distance > _SKIN_RING[0]) & (self.distance < _SKIN_RING[1]) & self.shown
        colours = self.pixels[ring & (self.pixels[..., 0] > _DARKEST_SKIN)]
        if len(colours) < 50:
            return np.maximum(np.quantile(self.pixels[self.inside], 0.95, axis=0), _DARKEST_SKIN)
        return np.maximum(np.median(colours, axis=0), 1)

    @cached_property
    def lab(self) -> np.ndarray:
        """CIELAB, under the light that would give the skin a reference colour."""
        balanced = cv2.GaussianBlur(self.pixels, (0, 0), 1.5) * (REFERENCE_SKIN / self.skin / 255).astype(np.float32)
        return cv2.cvtColor(np.minimum(balanced, 1), cv2.COLOR_RGB2Lab)

    @property
    def step(self) -> float:
        """The photograph's pixels in one of the square's."""
        return float(np.hypot(*self.to_photo[:, 0]))

    def in_photo(self, points: np.ndarray) -> np.ndarray:
        return points @ self.to_photo[:, :2].T + self.to_photo[:, 2]


def closeup_of(pixels: np.ndarray, lesion: np.ndarray) -> Closeup:
    """`lesion` is a mask that is not empty."""
    mask = lesion.astype(np.uint8)
    moments = cv2.moments(mask, binaryImage=True)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    border = np.concatenate(outer_borders(mask))
    axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    reach = max(np.abs((border - centre) @ axes).max() + 0.5, _SMALLEST_REACH)
    linear = axes * 2 * _MARGIN * reach / SIDE
    to_photo = np.column_stack([linear, centre - linear @ np.full(2, (SIDE - 1) / 2)])
    square = _sampled(pixels, to_photo, cv2.BORDER_REFLECT)
    share = _sampled(mask * np.uint8(255), to_photo, cv2.BORDER_CONSTANT) / np.float32(255)
    shown = warped(np.ones_like(mask), to_photo, SQUARE, cv2.BORDER_CONSTANT) > 0
    # Of the four ways to lay the long axis level, the one with most pigment at the top left.
    pigment = share * (255 - square[..., 1].astype(np.float32))
    offsets = np.arange(SIDE) - (SIDE - 1) / 2
    for axis in (0, 1):
        if pigment.sum(axis=1 - axis) @ offsets > 0:
            square, share, shown = (np.flip(image, axis).copy() for image in (square, share, shown))
            to_photo[:, 2] += to_photo[:, 1 - axis] * (SIDE - 1)
            to_photo[:, 1 - axis] *= -1
    return Closeup(square, share, shown, to_photo)


def _sampled(image: np.ndarray, to_photo: np.ndarray, border: int) -> np.ndarray:
    return warped(blurred_for(image, to_photo), to_photo, SQUARE, border)


@dataclass(frozen=True, eq=False)
class SkinView(PhotoView):
    is_unsure: bool = False  # of the border that was found

    @cached_property
    def closeup(self) -> Closeup:
        return closeup_of(self.pixels, self.inside)

    @property
    def doubts(self) -> tuple[str, ...]:
        if not self.origin:
            return ("No lesion was found in the image, so all of it was read.",)
        return ("The lesion's border is unclear. Check the outline, and give a mask if it is wrong.",) * self.is_unsure
