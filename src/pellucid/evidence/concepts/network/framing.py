"""From a photograph to the square that the network sees."""

from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.photos import at_working_size, resized
from pellucid.evidence.concepts.network.settings import Design, Masking
from pellucid.networks.backbone import SIDE
from pellucid.networks.segmentation.segmenter import Segmenter
from pellucid.reading.subject import Subject

NO_LESION = "No lesion was found in the image, so it was read unmasked."


@dataclass(frozen=True, eq=False)
class Framed:
    pixels: np.ndarray  # the photograph, at the working size
    lesion: np.ndarray | None  # on the same grid; None where nothing needed it
    box: tuple[int, int, int, int]  # left, top, right, bottom
    square: np.ndarray
    notes: tuple[str, ...]

    def in_square(self, mask: np.ndarray) -> np.ndarray:
        """A mask of the photograph, at any size, as bytes on the square's grid."""
        return _cut(resized(mask * np.uint8(255), *self.pixels.shape[1::-1]), self.box)


def frame_subject(subject: Subject, design: Design, segmenter: Segmenter | None) -> Framed:
    given = subject.photo_mask if design.masking is Masking.GIVEN else None
    if design.masking is Masking.GIVEN and given is None:
        raise InputError(f"{subject.case.path}: a mask is needed, and none was given. Give --mask, or a 'mask' column.")
    return frame(subject.photo.pixels, given, design, segmenter)


def frame(pixels: np.ndarray, given: np.ndarray | None, design: Design, segmenter: Segmenter | None) -> Framed:
    pixels = at_working_size(pixels)
    height, width = pixels.shape[:2]
    lesion = None
    if given is not None:
        lesion = resized(given * np.uint8(255), width, height) > 127
    elif segmenter is not None:
        lesion = segmenter.segment(pixels)
    found = lesion if lesion is not None and lesion.any() else None
    side = min(height, width)
    left = (width - side) // 2
    top = (height - side) // 2
    if design.follow_lesion and found is not None:
        x, y, across, down = cv2.boundingRect(found.view(np.uint8))
        # The median of the three is the least move that holds the lesion, or that stays within a wider one.
        left = sorted((left, x, x + across - side))[1]
        top = sorted((top, y, y + down - side))[1]
    box = (left, top, left + side, top + side)
    square = _cut(pixels, box)
    if design.masking is not Masking.NONE and found is not None:
        masked = _cut(pixels * found[..., None], box)
        # The lesion may lie outside the middle square, which would then be black.
        square, found = (masked, found) if masked.any() else (square, None)
    missed = lesion is not None and found is None
    return Framed(pixels, found, box, square, (NO_LESION,) if missed else ())


def _cut(image: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    return resized(image[box[1] : box[3], box[0] : box[2]], SIDE, SIDE)
