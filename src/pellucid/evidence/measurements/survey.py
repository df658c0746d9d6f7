"""One pass over a lesion and its surroundings, which its measurements, its concepts and their drawings all read."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.core.compiling import compiled
from pellucid.core.images import Intensity, Spacing, Volume
from pellucid.evidence.measurements.axes import Axes, find_axes
from pellucid.evidence.measurements.borders import Sections, curve_of, main_sections, trace
from pellucid.evidence.measurements.box import Box, extent, spacing_of
from pellucid.evidence.measurements.edge import lung_around, to_edge
from pellucid.evidence.measurements.planes import NOISE_BLUR, blur, gaussian
from pellucid.evidence.measurements.rim import OFFSETS, find_notches, find_wall, read_profiles
from pellucid.evidence.measurements.strands import Strands, find_strands
from pellucid.evidence.scans.sharing import once_a_scan

_MARGIN = 9.0  # mm around the outline
_MOST_SLICES = 48


class Survey(NamedTuple):
    """Arrays by point are zero off the main sections."""

    smooth: np.ndarray  # the image with less noise
    lung: float  # the level of the lung around the lesion; NaN outside the lung, and in other scans than CT
    lesion: np.ndarray  # in the lung, to its edge in the image; elsewhere as outlined
    levels: np.ndarray  # its voxels in `smooth`
    axes: Axes
    edge: Sections  # of `lesion`
    profiles: np.ndarray  # by point of `edge`, and offset
    wall: np.ndarray  # by point of `edge`
    # Moving an outline in or out keeps its shape, so shape is steadier there than at the edge.
    outline: Sections
    hull: float  # the mean convex area of the outline's sections
    notches: np.ndarray  # by point of `outline`: its depth within the hull
    strands: Strands


def unit_of(spacing: Spacing) -> float:
    """What stands for a millimetre in every rule here: itself, unless pixels are larger or under a third of that."""
    pixel = max(spacing[1], spacing[2])
    return min(max(1.0, pixel), 3 * pixel)


@once_a_scan
def survey(volume: Volume, inside: np.ndarray) -> tuple[Survey, Box]:
    held, spacing = extent(volume, inside), spacing_of(volume)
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
    found = _survey(values, outlined, spacing, unit, volume.intensity is Intensity.HOUNSFIELD)
    return found, Box(len(inside), slices, (columns.start, rows.start), spacing)


def _evenly(slices: np.ndarray) -> np.ndarray:
    """A sample that bounds the work on a whole organ, and is the same from either end."""
    if len(slices) <= _MOST_SLICES:
        return slices
    half = ((np.arange(_MOST_SLICES // 2) + 0.5) * len(slices) / _MOST_SLICES).astype(int)
    return slices[np.concatenate([half, len(slices) - 1 - half[::-1]])]


@compiled()
def _survey(values: np.ndarray, inside: np.ndarray, spacing: Spacing, unit: float, hounsfield: bool) -> Survey:
    smooth = np.empty_like(values)
    down, across = gaussian(NOISE_BLUR * unit / spacing[1]), gaussian(NOISE_BLUR * unit / spacing[2])
    for z in range(len(values)):
        blur(values[z], down, across, smooth[z])

    outline = main_sections(trace(inside, spacing))
    notches, hull = np.zeros(len(outline.lengths)), 0.0
    for number, weight in enumerate(outline.weights):
        if weight > 0:
            hull += weight * find_notches(curve_of(outline.borders, number), notches[outline.borders.starts[number] :])

    lung, noise = lung_around(values, smooth, outline.borders, spacing, unit) if hounsfield else (math.nan, math.nan)
    lesion, edge = inside, outline
    if not math.isnan(lung):
        lesion = to_edge(smooth, inside, spacing, unit, lung)
        edge = main_sections(trace(lesion, spacing))
    profiles, wall = np.zeros((len(edge.lengths), len(OFFSETS)), np.float32), np.zeros(len(edge.lengths), np.bool_)
    for number, z in enumerate(edge.borders.slices):
        if edge.weights[number] > 0:
            curve, first = curve_of(edge.borders, number), edge.borders.starts[number]
            read_profiles(values[z], curve, spacing, unit, profiles[first:])
            if not math.isnan(lung):
                find_wall(smooth[z], curve, spacing, unit, wall[first:])

    strands = find_strands(smooth, lesion, edge, noise, spacing, unit)
    levels, axes = smooth.ravel()[lesion.ravel()], find_axes(edge.borders)
    return Survey(smooth, lung, lesion, levels, axes, edge, profiles, wall, outline, hull, notches, strands)
