"""A value with the marks that show it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.anatomy.skin.closeup import Closeup
from pellucid.core.drawings import Drawing

_SMALLEST_PATCH = 12  # pixels of the close-up

DELTA_E = " ΔE is the unit of difference between colours, and about 2 can just be seen."


@dataclass(frozen=True, eq=False)
class Marked:
    """On the close-up's grid."""

    value: float
    caption: str
    patches: Sequence[np.ndarray] = ()  # masks to outline
    lines: Sequence[np.ndarray] = ()
    calipers: Sequence[np.ndarray] = ()

    def drawing(self, closeup: Closeup) -> Drawing:
        outlines = [
            points[:, 0]
            for patch in self.patches
            for points in cv2.findContours(patch.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
            if cv2.contourArea(points) >= _SMALLEST_PATCH
        ]
        contours, lines, calipers = (
            {0: [closeup.in_photo(points) for points in marks]} if marks else {}
            for marks in (outlines, self.lines, self.calipers)
        )
        caption = self.caption if contours or lines or calipers else "There is too little of this to draw."
        return Drawing(np.ones(1), contours, lines, calipers, caption=caption)
