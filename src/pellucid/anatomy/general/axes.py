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
    lowest = np.empty(_STATIONS + 1)
    highest = np.empty(_STATIONS + 1)
    for station in range(_STATIONS + 1):
        lowest[station] = np.inf
        highest[station] = -np.inf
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
    widest = 0
    for station in range(_STATIONS + 1):
        if highest[station] - lowest[station] > highest[widest] - lowest[widest]:
            widest = station
    for end, (point, across) in enumerate(((first, lowest[widest]), (second, highest[widest]))):
        ends[0, end, 0] = curve[point, 0]
        ends[0, end, 1] = curve[point, 1]
        ends[1, end, 0] = x + along_x * length * widest / _STATIONS - along_y * across
        ends[1, end, 1] = y + along_y * length * widest / _STATIONS + along_x * across
    return highest[widest] - lowest[widest]


def _radii(borders: Borders) -> np.ndarray:
    """By point: from the middle of its own curve's bounding box."""
    starts = borders.starts[:-1]
    points = borders.points[: borders.starts[-1]]
    middles = (np.minimum.reduceat(points, starts) + np.maximum.reduceat(points, starts)) / 2
    return np.hypot(*(points - middles.repeat(np.diff(borders.starts), axis=0)).T)


def find_axes(borders: Borders) -> Axes:
    """A caliper stays within one piece. Of equal long axes, that with the longest short axis counts."""
    radii = _radii(borders)
    long, short, number, first, second = _longest(borders, radii, np.maximum.reduceat(radii, borders.starts[:-1]))
    ends = np.zeros((2, 2, 2))
    if not short:
        return Axes(long, 0.0, 0, ends)
    _short_axis(borders.points[borders.starts[number] : borders.starts[number + 1]], first, second, ends)
    return Axes(long, short, int(borders.slices[number]), ends)


@compiled()
def _longest(borders: Borders, all_radii: np.ndarray, reaches: np.ndarray) -> tuple[float, float, int, int, int]:
    """Both lengths, and then the border and its two points."""
    long = 0.0
    best = (0.0, 0, 0, 0)
    tried = np.empty((2, 2, 2))
    # The first pass finds the length, and the second every caliper that has it.
    for measures_short in (False, True):
        for number in range(len(borders.slices)):
            curve = curve_of(borders, number)
            radii = all_radii[borders.starts[number] :]
            reach = reaches[number]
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
                        if width > best[0]:
                            best = (width, number, first, second)
    return long, best[0], best[1], best[2], best[3]
