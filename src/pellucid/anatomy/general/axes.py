"""The two calipers that a radiologist places on a lesion."""

import math
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.borders import Borders, curve_of
from pellucid.core.compiling import compiled

_STATIONS = 128
_TIE = 1e-7


class Axes(NamedTuple):
    long: float
    short: float
    slice: int
    ends: np.ndarray  # (axis, end, x and y)


@compiled()
def _short_axis(curve: np.ndarray, first: int, second: int, ends: np.ndarray) -> float:
    """The longest line from border to border at right angles to the one between two points. Fills `ends`."""
    x = curve[first, 0]
    y = curve[first, 1]
    length = math.hypot(curve[second, 0] - x, curve[second, 1] - y)
    along_x = (curve[second, 0] - x) / length
    along_y = (curve[second, 1] - y) / length
    lowest = np.full(_STATIONS + 1, np.inf)
    highest = np.full(_STATIONS + 1, -np.inf)
    was_along = was_across = 0.0
    for at in range(-1, len(curve)):
        right = curve[at, 0] - x
        down = curve[at, 1] - y
        along = (right * along_x + down * along_y) / length * _STATIONS
        across = down * along_x - right * along_y
        if at >= 0 and abs(along - was_along) > _TIE:
            start = math.ceil(min(along, was_along) - _TIE)
            stop = math.floor(max(along, was_along) + _TIE)
            for station in range(max(start, 0), min(stop, _STATIONS) + 1):
                crossing = was_across + (across - was_across) * (station - was_along) / (along - was_along)
                lowest[station] = min(lowest[station], crossing)
                highest[station] = max(highest[station], crossing)
        was_along = along
        was_across = across
    widest = np.argmax(highest - lowest)
    for end, (point, across) in enumerate(((first, lowest[widest]), (second, highest[widest]))):
        ends[0, end, 0] = curve[point, 0]
        ends[0, end, 1] = curve[point, 1]
        ends[1, end, 0] = x + along_x * length * widest / _STATIONS - along_y * across
        ends[1, end, 1] = y + along_y * length * widest / _STATIONS + along_x * across
    return highest[widest] - lowest[widest]


@compiled()
def _radii(curve: np.ndarray) -> np.ndarray:
    """From the middle of the curve's bounding box."""
    x = (min(curve[:, 0]) + max(curve[:, 0])) / 2
    y = (min(curve[:, 1]) + max(curve[:, 1])) / 2
    radii = np.empty(len(curve))
    for at in range(len(curve)):
        radii[at] = math.sqrt((curve[at, 0] - x) ** 2 + (curve[at, 1] - y) ** 2)
    return radii


@compiled()
def find_axes(borders: Borders) -> Axes:
    """A caliper stays within one piece. Of equal long axes, that with the longest short axis counts."""
    long = 0.0
    short = 0.0
    index = 0
    ends = np.zeros((2, 2, 2))
    tried = ends.copy()
    # The first pass finds the length, and the second every caliper that has it.
    for measures_short in (False, True):
        for number in range(len(borders.slices)):
            curve = curve_of(borders, number)
            radii = _radii(curve)
            reach = max(radii)
            for first in range(len(curve)):
                if radii[first] + reach < long - _TIE:
                    continue
                for second in range(first):
                    if radii[first] + radii[second] < long - _TIE:
                        continue
                    right = curve[first, 0] - curve[second, 0]
                    down = curve[first, 1] - curve[second, 1]
                    length = math.sqrt(right * right + down * down)
                    long = max(long, length)
                    if measures_short and length > long - _TIE:
                        width = _short_axis(curve, first, second, tried)
                        if width > short:
                            short = width
                            index = borders.slices[number]
                            ends = tried.copy()
    return Axes(long, short, index, ends)
