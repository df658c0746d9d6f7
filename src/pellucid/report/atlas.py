"""The atlas of a model's patterns."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.core.explanation import ModelCard
from pellucid.core.photos import resized
from pellucid.core.places import Heatmap
from pellucid.core.tables import Table
from pellucid.report.frames import address_of
from pellucid.report.marks import STRONG
from pellucid.report.pages import render

_CLOSE_SIDE = 144
_WHOLE_SIDE = 144
_CLOSE_CELLS = 6
_LINE = (0, 255, 120)  # stains and skin are seldom green


@dataclass(frozen=True)
class Example:
    """Two pictures of one place, as data addresses."""

    id: str
    label: str
    share: float  # percent
    close: str
    whole: str

    @classmethod
    def of(
        cls, case_id: str, label: str, share: float, pixels: np.ndarray, place: Heatmap, peak: Sequence[int]
    ) -> Example:
        """`peak` is the map's row and column to look at closely."""
        left, top, right, bottom = map(int, place.box)
        heat = np.zeros(pixels.shape[:2], np.float32)
        heat[top:bottom, left:right] = cv2.resize(place.values.astype(np.float32), (right - left, bottom - top))
        cell = np.array([bottom - top, right - left]) / place.values.shape
        side = max(1, min(round(_CLOSE_CELLS * cell.max()), *heat.shape))
        middle = (np.add(peak, 0.5) * cell + (top, left)).astype(int)
        row, column = np.clip(middle - side // 2, 0, np.subtract(heat.shape, side))
        close = np.s_[row : row + side, column : column + side]
        return cls(
            case_id,
            label,
            share,
            _outlined(pixels[close], heat[close], _CLOSE_SIDE),
            _outlined(pixels, heat, _WHOLE_SIDE),
        )


def _outlined(pixels: np.ndarray, heat: np.ndarray, longest: int) -> str:
    size = [max(1, round(side * longest / max(heat.shape))) for side in heat.shape[::-1]]
    borders, _ = cv2.findContours((resized(heat, *size) >= STRONG).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return address_of(cv2.drawContours(resized(pixels, *size), borders, -1, _LINE, 1, cv2.LINE_AA), quality=88)


@dataclass(frozen=True)
class Entry:
    """One pattern."""

    pattern: str  # such as "pattern 3"
    name: str
    record: str
    is_read: bool  # by the head
    bearing: str  # its weights, in words
    prevalence: Table
    best: Sequence[Example]
    typical: Sequence[Example]


def atlas_page(entries: Sequence[Entry], notes: Sequence[str], model: ModelCard) -> str:
    return render("atlas.html", title="Atlas of patterns", entries=entries, notes=notes, model=model)
