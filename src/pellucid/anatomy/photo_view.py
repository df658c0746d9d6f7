"""The part of a photograph that is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pellucid.anatomy.forms import Form, Region, Scale
from pellucid.anatomy.view import View
from pellucid.core.images import Intensity
from pellucid.core.photos import at_working_size, mask_at_working_size, outer_borders
from pellucid.core.places import Picture, Place
from pellucid.core.regions import LESION
from pellucid.reading.subject import Subject


@dataclass(frozen=True, eq=False)
class PhotoView(View):
    pixels: np.ndarray  # at the working size
    inside: np.ndarray  # never empty: the whole photograph where there is no region
    origin: str  # of the region, in words; nothing where there is none
    pixel_mm: float | None
    image_notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, subject: Subject, found: np.ndarray | None = None) -> Self:
        """The region is the given mask, or else what was `found`, at the working size."""
        pixels = at_working_size(subject.photo.pixels)
        if subject.photo_mask is not None:
            inside = mask_at_working_size(subject.photo_mask)
            origin = "the given mask"
        else:
            inside = np.zeros(pixels.shape[:2], bool) if found is None else found
            origin = "the lesion, found automatically"
        spacing = subject.case.image.spacing
        pixel_mm = spacing[2] * subject.photo.pixels.shape[1] / pixels.shape[1] if spacing else None
        if not inside.any():
            return cls(pixels, ~inside, "", pixel_mm, subject.photo.notes)
        return cls(pixels, inside, origin, pixel_mm, subject.photo.notes)

    @property
    def form(self) -> Form:
        scale = Scale(Intensity.GREY, self.pixel_mm is not None)
        return Form(scale, Region.FOUND, (LESION,), one_slice=True, coloured=True, photograph=True)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.image_notes

    def picture(self, places: Sequence[Place], every_slice: bool) -> Picture:
        outlines = outer_borders(self.inside) if self.origin else []
        return Picture({0: self.pixels}, region={0: outlines}, region_name=self.origin, photo_mm=self.pixel_mm)
