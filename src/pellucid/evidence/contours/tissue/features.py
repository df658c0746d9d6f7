"""The default preset's features of a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from pellucid.anatomy.forms import Scale
from pellucid.anatomy.outlines import borders, enclosed_pixels, is_hole
from pellucid.anatomy.scan_picture import MOST_DRAWN, slices_to_draw
from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume
from pellucid.core.variables import Variable
from pellucid.evidence.contours.preset import CAPTION, shares_of
from pellucid.evidence.contours.tissue.catalogue import QUANTITIES, Column, catalogue_for, columns_for
from pellucid.evidence.contours.tissue.section import Section

_JOINS = ("mean", "max", "total")
_REGION = 0
_AREA = 0
_RELATIVE = np.array([quantity.relative for quantity in QUANTITIES])
_SLIVER = 0.2499  # of the region's widest section


@cache
def _positions(intensity: Intensity) -> tuple[np.ndarray, ...]:
    return tuple(np.array([(_JOINS.index(join), number, at) for number, at, join in columns_for(intensity)]).T)


@dataclass(frozen=True)
class TissueFeatures:
    def catalogue(self, scale: Scale, one_slice: bool) -> tuple[Variable, ...]:
        return catalogue_for(scale, one_slice)

    def measure(self, volume: Volume, region: np.ndarray | None, jobs: int) -> np.ndarray:
        section = Section(volume, region)
        by_slice = section.quantities(jobs)
        for_mean, for_max = _weighted(by_slice)
        joined = [for_mean.sum(axis=0), for_max.max(axis=0), by_slice.sum(axis=0) * section.slice_step]
        return np.stack(joined)[_positions(volume.intensity)]

    def locate(
        self, volume: Volume, region: np.ndarray | None, columns: Sequence[int], jobs: int, every_slice: bool
    ) -> list[Drawing]:
        section = Section(volume, region)
        depth = len(volume.voxels)
        first = section.box[0].start
        by_slice = np.pad(section.quantities(jobs), ((first, depth - section.box[0].stop), (0, 0), (0, 0)))
        counted = by_slice[:, _REGION, _AREA] > 0
        weighted = _weighted(by_slice)
        wanted = [columns_for(volume.intensity)[at] for at in columns]
        shares = [shares_of(_parts(*weighted, column), counted) for column in wanted]
        contours: list[dict[int, list[np.ndarray]]] = [{} for _ in wanted]
        slices = np.flatnonzero(counted)
        for index in slices.tolist() if every_slice else slices_to_draw(shares[:MOST_DRAWN], slices):
            binaries = section.binary_images(index - first)
            for column, found in zip(wanted[:MOST_DRAWN], contours, strict=False):
                deciding = _deciding(borders(binaries[column.filter]), QUANTITIES[column.quantity].name)
                found[index] = [section.to_scan(points) for points in deciding]
        return [Drawing(share, found, caption=CAPTION) for share, found in zip(shares, contours, strict=True)]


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
