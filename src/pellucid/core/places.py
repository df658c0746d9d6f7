"""Where evidence lies. Coordinates are (x, y) in the picture's pixels, with centres at whole numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

Polygons = Sequence[np.ndarray]
"""Closed outlines, each an array of (x, y) rows."""


@dataclass(frozen=True, eq=False)
class Picture:
    """The image as the reader is to see it: bytes, grey or RGB, by slice number from 0.

    A photograph has the one frame 0. A long scan may carry only the slices that matter.
    """

    frames: Mapping[int, np.ndarray]
    depth: int = 1
    pixel_mm: tuple[float, float] | None = None  # between rows, between columns
    region: Mapping[int, Polygons] = field(default_factory=dict)
    region_name: str = ""  # the lesion, the mask or the lungs
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Heatmap:
    """A concept's map, on a scale that all cases share: 0 is dark, and 1 the usual peak where it is present.

    Its cells tile `box`: left, top, right and bottom, where the whole picture is (0, 0, width, height).
    """

    values: np.ndarray
    box: tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Outlines:
    """A contour feature's place: each slice's part in it (they sum to 1), and the contours that decide it."""

    slice_shares: np.ndarray
    contours: Mapping[int, Polygons]
