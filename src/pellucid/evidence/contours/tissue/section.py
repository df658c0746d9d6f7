"""The part of a scan that the default preset reads, and the grid that it is read on."""

import math
from functools import cache

import numpy as np

from pellucid.anatomy.grey import grey_window, to_grey
from pellucid.anatomy.outlines import bounds
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity, Volume
from pellucid.evidence.contours.preset import over_slices
from pellucid.evidence.contours.tissue.catalogue import QUANTITIES, filters_for
from pellucid.evidence.contours.tissue.kernel import Tracing, plane_and_cut, signed_planes, trace_region

_CT_PITCH_MM = 0.5
_CT_BLUR_MM = 0.3
_CT_SURROUNDINGS_MM = (1.5,)
_GREY_BLUR_PIXELS = 0.45
_GREY_SURROUNDINGS_PIXELS = (1.2, 4.0)
_LOWEST_HU = -1000
_VOXELS_PER_CALL = 200_000
_MOST_GRID_PIXELS = 16_000_000


@cache
def _filter_arrays(intensity: Intensity) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    table = np.array([(entry.plane, entry.sign, entry.cut) for entry in filters_for(intensity)], dtype=float)
    return table[:, 0].astype(np.int64), table[:, 1].copy(), table[:, 2].copy()


class Section:
    """The region's bounding box, with a square grid centred on it. Nothing outside the region is read."""

    def __init__(self, volume: Volume, region: np.ndarray | None) -> None:
        self.volume = volume
        self.box = bounds(region) if region is not None else tuple(slice(0, side) for side in volume.voxels.shape)
        self.voxels = volume.voxels[self.box]
        self.inside = np.broadcast_to(True, self.voxels.shape) if region is None else region[self.box]
        self.slice_step, *pixel = volume.spacing or (1.0, 1.0, 1.0)
        sample = self.voxels[self.inside] if volume.intensity is Intensity.ARBITRARY else self.voxels
        self.window = grey_window(volume.intensity, sample)
        # CT is read on one grid, so that counts compare across scanners; other images on their own.
        self.pitch = min(pixel)
        blur = _GREY_BLUR_PIXELS
        surroundings = np.array(_GREY_SURROUNDINGS_PIXELS)
        if volume.intensity is Intensity.HOUNSFIELD:
            self.pitch = _CT_PITCH_MM if volume.spacing else 1.0
            blur = _CT_BLUR_MM / _CT_PITCH_MM
            surroundings = np.array(_CT_SURROUNDINGS_MM) / _CT_PITCH_MM
        steps = (self.pitch / pixel[0], self.pitch / pixel[1])
        rows, columns = (math.ceil(side / step - 1e-3) for side, step in zip(self.voxels.shape[1:], steps, strict=True))
        if rows * columns > _MOST_GRID_PIXELS:
            raise InputError(
                f"A slice of {rows * self.pitch:.0f} by {columns * self.pitch:.0f} "
                f"{'mm' if volume.spacing else 'pixels'} is past the default preset's limit of 16 million grid "
                "points. Check its spacing, give a mask, or downsample it."
            )
        self.tracing = Tracing((rows, columns), steps, blur, surroundings, *_filter_arrays(volume.intensity))

    def _slab(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        values = self.voxels[start:stop]
        if self.volume.intensity is Intensity.HOUNSFIELD:
            values = np.maximum(values, np.int16(_LOWEST_HU))
        elif self.volume.intensity is Intensity.ARBITRARY:
            values = to_grey(values, self.window)
        return np.array(values, np.float64, order="C"), np.array(self.inside[start:stop], order="C")

    def quantities(self, jobs: int) -> np.ndarray:
        """(slice of the box, filter, quantity), in physical units."""
        if self.voxels.size <= _VOXELS_PER_CALL:
            on_grid = trace_region(*self._slab(0, len(self.voxels)), self.tracing)
        else:
            on_grid = over_slices(
                lambda at: trace_region(*self._slab(at, at + 1), self.tracing)[0], len(self.voxels), jobs
            )
        if not on_grid.any():
            raise InputError("The mask is too small to measure: less than a grid point. Draw it larger.")
        return on_grid * [quantity.factor * self.pitch**quantity.length_power for quantity in QUANTITIES]

    def binary_images(self, index: int) -> list[np.ndarray]:
        """Each filter's image of one slice of the box, as the kernel traces it."""
        values, inside = self._slab(index, index + 1)
        planes, _ = signed_planes(values[0], inside[0], self.tracing)
        return [np.greater(*plane_and_cut(planes, self.tracing, number)) for number in range(len(self.tracing.cuts))]

    def to_scan(self, points: np.ndarray) -> np.ndarray:
        """Grid (x, y) as the scan's (column, row)."""
        centre = np.array([(part.start + part.stop - 1) / 2 for part in self.box[:0:-1]])
        return centre + (points - (np.array(self.tracing.shape[::-1]) - 1) / 2) * self.tracing.steps[::-1]
