"""The default preset's features of a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from pellucid.contours.features import Feature, Scale, shares_of, slices_to_draw, to_bytes
from pellucid.contours.outlines import borders, enclosed_pixels, is_hole
from pellucid.contours.tissue.catalogue import QUANTITIES, Column, catalogue_for, columns_for
from pellucid.contours.tissue.section import Section
from pellucid.core.images import Intensity, Volume
from pellucid.core.places import Outlines, Picture

_JOINS = ("mean", "max", "total")
_CONTEXT_PIXELS = 14
_REGION, _AREA = 0, 0
_RELATIVE = np.array([quantity.relative for quantity in QUANTITIES])
_SLIVER = 0.2499  # of the region's widest section


@cache
def _positions(intensity: Intensity) -> tuple[np.ndarray, ...]:
    return tuple(np.array([(_JOINS.index(join), number, at) for number, at, join in columns_for(intensity)]).T)


@dataclass(frozen=True)
class TissueFeatures:
    def scale(self, volume: Volume) -> Scale:
        return Scale(volume.intensity, millimetres=volume.spacing is not None)

    def catalogue(self, scale: Scale) -> tuple[Feature, ...]:
        return catalogue_for(scale)

    def measure(self, volume: Volume, region: np.ndarray | None, jobs: int) -> np.ndarray:
        section = Section(volume, region)
        by_slice = section.quantities(jobs)
        for_mean, for_max = _weighted(by_slice)
        joined = [for_mean.sum(axis=0), for_max.max(axis=0), by_slice.sum(axis=0) * section.slice_step]
        return np.stack(joined)[_positions(volume.intensity)]

    def locate(
        self, volume: Volume, region: np.ndarray | None, columns: Sequence[int], drawn: int, jobs: int
    ) -> tuple[Picture, dict[int, Outlines]]:
        section = Section(volume, region)
        depth, first = len(volume.voxels), section.box[0].start
        by_slice = np.pad(section.quantities(jobs), ((first, depth - section.box[0].stop), (0, 0), (0, 0)))
        counted = by_slice[:, _REGION, _AREA] > 0
        wanted = {at: columns_for(volume.intensity)[at] for at in columns}
        weighted = _weighted(by_slice)
        shares = {at: shares_of(_parts(*weighted, column), counted) for at, column in wanted.items()}
        view = tuple(
            slice(max(part.start - _CONTEXT_PIXELS, 0), part.stop + _CONTEXT_PIXELS) for part in section.box[1:]
        )
        corner = np.array([view[1].start, view[0].start])
        frames, outline = {}, {}
        contours: dict[int, dict[int, list[np.ndarray]]] = {at: {} for at in columns}
        for index in slices_to_draw([shares[at] for at in columns[:drawn]], np.flatnonzero(counted)):
            binaries = section.binary_images(index - first)
            frames[index] = to_bytes(volume.voxels[index][view], section.window)
            if region is not None:
                outline[index] = [section.to_scan(points) - corner for points in borders(binaries[_REGION])]
            for at, column in list(wanted.items())[:drawn]:
                deciding = _deciding(borders(binaries[column.filter]), QUANTITIES[column.quantity].name)
                contours[at][index] = [section.to_scan(points) - corner for points in deciding]
        caption = "Shown from -1000 to 400 HU." if volume.intensity is Intensity.HOUNSFIELD else ""
        picture = Picture(frames, depth, volume.spacing and volume.spacing[1:], outline, caption)
        return picture, {at: Outlines(shares[at], contours[at]) for at in columns}


def _weighted(by_slice: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each slice's term in a mean, and its candidate for a maximum."""
    areas = by_slice[:, _REGION, _AREA, None, None]
    for_mean = by_slice * np.where(_RELATIVE, areas / areas.sum(), 1 / np.count_nonzero(areas))
    return for_mean, by_slice * (~_RELATIVE | (areas > _SLIVER * areas.max()))


def _parts(for_mean: np.ndarray, for_max: np.ndarray, column: Column) -> np.ndarray:
    if column.over_slices != "max":
        return for_mean[:, column.filter, column.quantity]
    values = for_max[:, column.filter, column.quantity]
    return values * (values == values.max())


def _deciding(found: list[np.ndarray], quantity: str) -> list[np.ndarray]:
    if quantity in ("area", "perimeter", "share", "border_density"):
        return found
    found = [points for points in found if is_hole(points) == quantity.startswith("hole")]
    return [max(found, key=enclosed_pixels)] if found and quantity == "largest_area" else found
