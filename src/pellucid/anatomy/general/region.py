"""The size, shape and intensity of any region of any scan, true to its given outline."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.axes import Axes, find_axes
from pellucid.anatomy.general.ball import Ball, largest_ball
from pellucid.anatomy.general.borders import Borders, curves, stretches, trace
from pellucid.anatomy.general.box import Box, extent, spacing_of
from pellucid.anatomy.general.surface import MARGIN, surface_area
from pellucid.anatomy.quantity import Quantity
from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume

VOLUME = Quantity("volume", "Volume", "{}³", "The number of voxels times a voxel's volume")
AREA = Quantity("area", "Area", "{}²", "The number of pixels times a pixel's area")
LONG_AXIS = Quantity("long_axis", "Long axis", "{}", "The longest line from border to border of one piece in one slice")
SHORT_AXIS = Quantity(
    "short_axis", "Short axis", "{}", "The longest line across that piece at right angles to the long axis"
)
SPHERICITY = Quantity(
    "sphericity", "Sphericity", "", "The surface of a ball of the same volume over the region's surface; 1 for a ball"
)
CIRCULARITY = Quantity(
    "circularity", "Circularity", "", "The border of a disc of the same area over the region's border; 1 for a disc"
)
THICKNESS = Quantity(
    "thickness", "Thickness", "{}", "The diameter of the largest ball that fits inside; in a single slice, of a disc"
)
INTENSITY_MEAN = Quantity("intensity_mean", "Mean intensity", "", "The mean of the region's voxels")
INTENSITY_SPREAD = Quantity(
    "intensity_spread", "Spread of intensity", "", "The standard deviation of the region's voxels"
)

_INTENSITY_UNITS = {Intensity.HOUNSFIELD: "HU", Intensity.GREY: "grey levels", Intensity.ARBITRARY: ""}
# Given to a lone slice as its thickness, so that only its border limits a ball.
_ENDLESS = 1e6


class _Shape(NamedTuple):
    borders: Borders
    axes: Axes
    ball: Ball
    size: float
    roundness: float


def quantities(intensity: Intensity, one_slice: bool) -> tuple[Quantity, ...]:
    """In the order of `measure`. `one_slice` says that the scan, not just the region, is a single slice."""
    size, roundness = (AREA, CIRCULARITY) if one_slice else (VOLUME, SPHERICITY)
    levels = (replace(quantity, unit=_INTENSITY_UNITS[intensity]) for quantity in (INTENSITY_MEAN, INTENSITY_SPREAD))
    return size, LONG_AXIS, SHORT_AXIS, roundness, THICKNESS, *levels


def measure(volume: Volume, inside: np.ndarray) -> np.ndarray:
    held = extent(volume, inside)
    shape = _shape_of(volume, _padded(inside[held]))
    mean, spread = _mean_and_spread(volume.voxels[held], inside[held])
    return np.array(
        [shape.size, shape.axes.long, shape.axes.short, shape.roundness, 2 * shape.ball.radius, mean, spread]
    )


def draw(volume: Volume, inside: np.ndarray, name: str) -> Drawing:
    known = {quantity.name: quantity for quantity in quantities(volume.intensity, len(inside) == 1)}
    if name not in known:
        raise ValueError(f"Expected one of {', '.join(known)}, got '{name}'.")
    held = extent(volume, inside)
    shape = _shape_of(volume, _padded(inside[held]))
    corner = (held[2].start - MARGIN, held[1].start - MARGIN)
    box = Box(len(inside), np.arange(held[0].start, held[0].stop), corner, spacing_of(volume))
    if name in ("long_axis", "short_axis"):
        index = shape.axes.slice - MARGIN
        if name == "long_axis":
            caption = "The caliper is the longest diameter in any slice."
            ends = shape.axes.ends[0]
        else:
            caption = "The caliper is the greatest width at right angles to the long axis."
            ends = shape.axes.ends[1]
        return box.drawing(box.only(index), caption, calipers=[(index, ends)])
    if name == "thickness":
        return _draw_ball(box, shape.ball)
    outlines = [(index - MARGIN, curve) for index, curve in curves(shape.borders)]
    caption = f"The outline holds the region whose {known[name].meaning.lower()} was measured."
    return box.drawing(inside[held].sum(axis=(1, 2)), caption, contours=outlines)


def _draw_ball(box: Box, ball: Ball) -> Drawing:
    heights = (np.arange(len(box.slices)) + MARGIN - ball.slice) * box.spacing[0]
    middle = int(np.abs(heights).argmin())
    centre = np.array([ball.x, ball.y])
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    squares = ball.radius**2 - heights**2
    sections = [(int(index), centre + circle * math.sqrt(squares[index])) for index in np.flatnonzero(squares > 0)]
    caption = f"The circle is the largest {'disc' if box.depth == 1 else 'ball'} that fits inside, with its diameter."
    diameter = centre + circle[[32, 0]] * ball.radius
    return box.drawing(box.only(middle), caption, contours=sections, calipers=[(middle, diameter)])


def _padded(inside: np.ndarray) -> np.ndarray:
    # np.pad would take as long as the measuring.
    padded = np.zeros([length + 2 * MARGIN for length in inside.shape], bool)
    padded[MARGIN:-MARGIN, MARGIN:-MARGIN, MARGIN:-MARGIN] = inside
    return padded


def _mean_and_spread(voxels: np.ndarray, inside: np.ndarray) -> tuple[float, float]:
    """A few slices at a time, so that a whole organ is never held as floats."""
    count = 0
    total = 0.0
    squares = 0.0
    origin = float(voxels[0].flat[inside[0].argmax()])
    for first in range(0, len(inside), 32):
        values = voxels[first : first + 32][inside[first : first + 32]].astype(np.float64) - origin
        count = count + len(values)
        total = total + values.sum()
        squares = squares + values @ values
    return origin + total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0))


def _shape_of(volume: Volume, inside: np.ndarray) -> _Shape:
    spacing = spacing_of(volume)
    borders = trace(inside, spacing)
    size = np.count_nonzero(inside) * spacing[1] * spacing[2]
    if len(volume.voxels) == 1:
        length = sum(stretches(curve).sum() for _, curve in curves(borders))
        roundness = math.sqrt(4 * math.pi * size) / length
        spacing = (_ENDLESS, spacing[1], spacing[2])
    else:
        size *= spacing[0]
        roundness = (36 * math.pi * size**2) ** (1 / 3) / surface_area(inside, spacing)
    return _Shape(borders, find_axes(borders), largest_ball(inside, borders, spacing), float(size), min(roundness, 1.0))
