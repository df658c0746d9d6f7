"""One pass over a lesion and its surroundings, which its measurements, its concepts and their drawings all read."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.axes import Axes, find_axes
from pellucid.anatomy.general.borders import Sections, main_sections, trace, weighed_curves
from pellucid.anatomy.general.box import Box, extent, spacing_of
from pellucid.anatomy.general.planes import NOISE_BLUR, blurred_slices
from pellucid.anatomy.general.rim import OFFSETS, find_notches, read_profiles
from pellucid.anatomy.general.strands import Strands, find_strands
from pellucid.core.geometry import Spacing
from pellucid.core.images import Volume

_MARGIN = 9.0  # mm around the outline
_MOST_SLICES = 48


class Survey(NamedTuple):
    """Arrays by point are zero off the main sections."""

    smooth: np.ndarray  # the image with less noise
    background: float  # the level of the even, dark tissue around the lesion, where its anatomy has such; else NaN
    lesion: np.ndarray  # against such a background, to its edge in the image; elsewhere as outlined
    levels: np.ndarray  # its voxels in `smooth`
    axes: Axes
    edge: Sections  # of `lesion`
    profiles: np.ndarray  # by point of `edge`, and offset
    wall: np.ndarray  # by point of `edge`: solid tissue hides the border there
    # Moving an outline in or out keeps its shape, so shape is steadier there than at the edge.
    outline: Sections
    hull: float  # the mean convex area of the outline's sections
    notches: np.ndarray  # by point of `outline`: its depth within the hull
    strands: Strands
    body: np.ndarray  # what of `lesion` its axes span


def unit_of(spacing: Spacing) -> float:
    """What stands for a millimetre in every rule here: itself, unless pixels are larger or under a third of that."""
    pixel = max(spacing[1], spacing[2])
    return min(max(1.0, pixel), 3 * pixel)


class Crop(NamedTuple):
    """A region with its surroundings."""

    values: np.ndarray
    smooth: np.ndarray
    inside: np.ndarray
    outline: Sections
    box: Box


def survey(volume: Volume, inside: np.ndarray) -> tuple[Survey, Box]:
    """True to the given outline."""
    crop = crop_of(volume, inside)
    return survey_of(crop, crop.inside), crop.box


def crop_of(volume: Volume, inside: np.ndarray) -> Crop:
    held = extent(volume, inside)
    spacing = spacing_of(volume)
    unit = unit_of(spacing)
    margins = [1, *(math.ceil(_MARGIN * unit / step) for step in spacing[1:])]
    between, rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, length))
        for span, margin, length in zip(held, margins, inside.shape, strict=True)
    )
    slices = np.arange(between.start, between.stop)
    chosen: slice | np.ndarray = between
    if len(slices) > _MOST_SLICES + 2:
        occupied = slices[inside[between, rows, columns].any(axis=(1, 2))]
        slices = chosen = _evenly(occupied)
        spacing = (spacing[0] * len(occupied) / len(slices), *spacing[1:])
    values = np.ascontiguousarray(volume.voxels[chosen, rows, columns], np.float32)
    outlined = np.ascontiguousarray(inside[chosen, rows, columns])
    box = Box(len(inside), slices, (columns.start, rows.start), spacing)
    smooth = blurred_slices(values, NOISE_BLUR * unit, spacing)
    return Crop(values, smooth, outlined, main_sections(trace(outlined, spacing)), box)


def _evenly(slices: np.ndarray) -> np.ndarray:
    """A sample that bounds the work on a whole organ, and is the same from either end."""
    if len(slices) <= _MOST_SLICES:
        return slices
    half = ((np.arange(_MOST_SLICES // 2) + 0.5) * len(slices) / _MOST_SLICES).astype(int)
    return slices[np.concatenate([half, len(slices) - 1 - half[::-1]])]


def survey_of(crop: Crop, lesion: np.ndarray, background: float = math.nan, noise: float = math.nan) -> Survey:
    spacing = crop.box.spacing
    unit = unit_of(spacing)
    outline = crop.outline
    notches = np.zeros(len(outline.lengths))
    hull = 0.0
    for _, weight, span, curve in weighed_curves(outline):
        hull += weight * find_notches(curve, notches[span])

    edge = outline if lesion is crop.inside else main_sections(trace(lesion, spacing))
    profiles = np.zeros((len(edge.lengths), len(OFFSETS)), np.float32)
    for index, _, span, curve in weighed_curves(edge):
        read_profiles(crop.values[index], curve, spacing, unit, profiles[span])

    wall = np.zeros(len(edge.lengths), bool)
    strands = find_strands(crop.smooth, lesion, edge, noise, spacing, unit)
    axes = find_axes(edge.borders)
    levels = crop.smooth[lesion]
    return Survey(
        crop.smooth, background, lesion, levels, axes, edge, profiles, wall, outline, hull, notches, strands, lesion
    )
