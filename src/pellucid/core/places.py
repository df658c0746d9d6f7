"""Where evidence lies. Coordinates are (x, y) in the image's pixels, with centres at whole numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.geometry import Geometry

Polygons = Sequence[np.ndarray]
"""Closed outlines, each an array of (x, y) rows."""


@dataclass(frozen=True, eq=False)
class Picture:
    """The image as the reader is to see it: bytes, grey or RGB, by slice number from 0.

    A photograph has the one frame 0. A scan may be cut down to the part that matters; places stay in the whole
    scan's voxels.
    """

    frames: Mapping[int, np.ndarray]
    depth: int = 1
    shape: tuple[int, ...] = ()  # of a scan as it was read, which may be in another plane than its file's
    origin: tuple[int, int] = (0, 0)  # of the frames, in the image
    geometry: Geometry | None = None  # a scan's
    region: Mapping[int, Polygons] = field(default_factory=dict)
    region_name: str = ""  # the lesion, the mask or the lungs
    region_is_given: bool = False  # the user drew it, and we did not find it
    caption: str = ""
    hounsfield: np.ndarray | None = None  # what each of the 256 bytes stands for, in a CT
    focus: tuple[float, float, float, float] | None = None  # the left, top, right and bottom to show first
    photo_mm: float | None = None  # between a photograph's pixels, where that is known
    detail: np.ndarray | None = None  # a photograph at its own size, where its frame is smaller

    @property
    def pixel_mm(self) -> tuple[float, float] | None:
        """Between rows, and between columns."""
        spacing = self.geometry and self.geometry.spacing
        return spacing[1:] if spacing else (self.photo_mm, self.photo_mm) if self.photo_mm else None

    def to_patient(self, index: int, points: np.ndarray) -> np.ndarray | None:
        """A slice's (x, y) points as LPS millimetres, or None where the file does not place the scan."""
        if self.geometry is None or not self.geometry.has_orientation:
            return None
        return self.geometry.to_patient(np.column_stack([np.full(len(points), index), points[:, ::-1]]))


@dataclass(frozen=True, eq=False)
class Heatmap:
    """A concept's map, on a scale that all cases share: 0 is dark, and 1 the usual peak where it is present.

    Its cells tile `box`: left, top, right and bottom, where the whole picture is (0, 0, width, height).
    """

    values: np.ndarray
    box: tuple[float, float, float, float]


Place = Heatmap | Drawing
