"""An explanation's drawings as voxels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.explanation import Explanation
from pellucid.core.places import Polygons

REGION = "region"
# Okabe and Ito's colours. The first is the region's, as in a page.
_COLOURS = ((86, 180, 233), (230, 159, 0), (0, 158, 115), (240, 228, 66), (213, 94, 0), (204, 121, 167), (0, 114, 178))
_FINER = 5
_FRACTION_BITS = 6


@dataclass(frozen=True, eq=False)
class Overlay:
    name: str
    title: str
    colour: tuple[int, int, int]
    drawing: Drawing
    shape: tuple[int, ...]

    def voxels(self) -> np.ndarray:
        """Those whose centres a page's outlines hold, and those that its lines pass through."""
        mask = np.zeros(self.shape, np.uint8)
        drawing = self.drawing
        for at, contours in drawing.contours.items():
            if len(contours):
                _fill(mask[at], contours)
        for kind in (drawing.lines, drawing.calipers):
            for at, lines in kind.items():
                cv2.polylines(mask[at], _fixed(lines), False, (1,), shift=_FRACTION_BITS)
        return mask.view(np.bool_)


def overlays_of(explanation: Explanation, shape: tuple[int, ...]) -> list[Overlay]:
    """The region, and then each piece of evidence that has marks, the weightiest first."""
    drawings: dict[str, tuple[str, Drawing]] = {}
    if (picture := explanation.picture) and picture.region:
        drawings[REGION] = f"Region: {picture.region_name}", _outlined(picture.region)
    for part in sorted(explanation.contributions, key=lambda part: -abs(part.contribution)):
        if (
            isinstance(place := part.evidence.place, Drawing)
            and next(place.marks(), None)
            and not part.evidence.is_absent
        ):
            drawings[part.name] = part.evidence.variable.title, place
    return [
        Overlay(name, title, _COLOURS[at and 1 + (at - 1) % (len(_COLOURS) - 1)], drawing, shape)
        for at, (name, (title, drawing)) in enumerate(drawings.items())
    ]


def _outlined(region: Mapping[int, Polygons]) -> Drawing:
    return Drawing(np.ones(1), region, caption="")


def _fixed(marks: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [np.rint(points * 2**_FRACTION_BITS).astype(np.int32) for points in marks]


def _fill(plane: np.ndarray, contours: Polygons) -> None:
    """On a finer grid, since OpenCV fills every pixel that an outline touches."""
    points = np.concatenate(contours)
    size = plane.shape[::-1]
    low = np.clip(np.floor(points.min(axis=0)), 0, size).astype(int)
    high = np.clip(np.ceil(points.max(axis=0)) + 1, 0, size).astype(int)
    if (high > low).all():
        fine = np.zeros((high - low)[::-1] * _FINER, np.uint8)
        cv2.fillPoly(fine, _fixed([(contour - low) * _FINER for contour in contours]), (1,), shift=_FRACTION_BITS)
        plane[low[1] : high[1], low[0] : high[0]] = fine[::_FINER, ::_FINER]
