"""A photograph with its lesion."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from pellucid.core.places import Picture
from pellucid.evidence.skin.closeup import Closeup, closeup_of
from pellucid.evidence.skin.finding import find_lesion, resized
from pellucid.evidence.subject import Subject

NO_LESION = "No lesion was found in the image, so all of it was read."
# Larger photographs are shrunk to this first; nothing later needs more.
_WORKING_SIDE = 1024


@dataclass(frozen=True, eq=False)
class SkinView:
    pixels: np.ndarray  # at the working size
    lesion: np.ndarray  # never empty: the whole photograph where none was found
    origin: str  # of the lesion, in words; nothing where none was found
    pixel_mm: float | None

    @cached_property
    def closeup(self) -> Closeup:
        return closeup_of(self.pixels, self.lesion)

    @property
    def doubts(self) -> tuple[str, ...]:
        return () if self.origin else (NO_LESION,)

    def picture(self) -> Picture:
        found, _ = cv2.findContours(self.lesion.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        outlines = [points[:, 0] for points in found] if self.origin else []
        return Picture({0: self.pixels}, region={0: outlines}, region_name=self.origin, photo_mm=self.pixel_mm)


def at_working_size(image: np.ndarray) -> np.ndarray:
    zoom = _WORKING_SIDE / max(image.shape[:2])
    return image if zoom >= 1 else resized(image, *(max(1, round(side * zoom)) for side in image.shape[1::-1]))


def skin_view(subject: Subject) -> SkinView:
    pixels = at_working_size(subject.photo.pixels)
    zoom = pixels.shape[1] / subject.photo.pixels.shape[1]
    if (given := subject.photo_mask) is not None:
        lesion, origin = at_working_size(given * np.uint8(255)) > 127, "the given mask"
    else:
        lesion, origin = find_lesion(pixels), "the lesion, found automatically"
    if not lesion.any():
        lesion, origin = ~lesion, ""
    spacing = subject.case.spacing
    return SkinView(pixels, lesion, origin, spacing[2] / zoom if spacing else None)
