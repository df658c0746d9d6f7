"""Cues from the shape of a lesion's sections. Each is a mean over the main ones."""

import math
import statistics
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pellucid.anatomy.general.borders import Sections, averaged, weighed_curves
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.planes import gaussian, sample
from pellucid.anatomy.general.survey import Survey, unit_of
from pellucid.core.compiling import compiled

JUTTING = 0.35
"""How far, in mm, a point must jut from the smooth body to count as a tip."""

_BODY = 3.0  # mm along the border, over which it is smoothed
_RIPPLE = 2.0
_POINTED = 3.0  # mm: the radius of the widest turn that counts as a point
_WAVES = np.array([1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6])


class Section(NamedTuple):
    number: int  # of its slice
    weight: float
    span: slice  # among all the points
    points: np.ndarray  # x + iy
    shares: np.ndarray  # of its length


def each_section(sections: Sections) -> Iterator[Section]:
    for index, weight, span, curve in weighed_curves(sections):
        lengths = sections.lengths[span]
        yield Section(index, weight, span, curve.view(np.complex128)[:, 0], lengths / lengths.sum())


def along(values: np.ndarray, deviation: float, box: Box) -> np.ndarray:
    """Values around a closed border, real or complex, smoothed over `deviation` mm of it."""
    points = min(1.2 * deviation * unit_of(box.spacing) / math.sqrt(box.spacing[1] * box.spacing[2]), len(values) / 10)
    return averaged(values.view(np.float64).reshape(len(values), -1), gaussian(points)).view(values.dtype)[:, 0]


def body_of(section: Section, box: Box) -> np.ndarray:
    """The section with its fine detail smoothed away. Adding back what a second pass takes keeps its size."""
    once = along(section.points, _BODY, box)
    return 2 * once - along(once, _BODY, box)


def jutting(section: Section, box: Box) -> np.ndarray:
    """How far out from the body each point lies."""
    body = body_of(section, box)
    tangents = _next(body) - _previous(body)
    return ((section.points - body) * 1j * tangents.conj()).real / (np.abs(tangents) + 1e-12) / unit_of(box.spacing)


def outline_cues(found: Survey, box: Box) -> dict[str, float]:
    totals = np.zeros(8)
    for section in each_section(found.outline):
        steps = _next(section.points) - section.points
        turns = np.angle(steps * _previous(steps).conj())
        lengths = np.abs(steps)
        # A small disc turns tightly too, so a point must turn half as fast again as the section does on the whole.
        pointed = np.maximum(
            turns
            - np.maximum(
                (lengths + _previous(lengths)) / 2 / (_POINTED * unit_of(box.spacing)), 3 * np.pi / len(turns)
            ),
            0,
        )
        heights = jutting(section, box)
        tips = np.count_nonzero((heights > JUTTING) & (heights > _previous(heights)) & (heights >= _next(heights)))
        phases = (lengths.cumsum() - lengths) / lengths.sum()
        centred = section.points - section.shares @ section.points
        waves = np.abs(np.exp(-2j * np.pi * _WAVES[:, None] * phases) @ (section.shares * centred))
        totals += section.weight * np.array(
            [
                np.maximum(-turns, 0).sum(),
                found.notches[section.span].max() / unit_of(box.spacing),
                pointed.sum(),
                math.sqrt(section.shares @ heights**2),
                tips,
                math.hypot(*waves[2:6]) / waves[0],
                math.hypot(*waves[6:]) / waves[0],
                _eccentricity(section),
            ]
        )
    roots = ("notches.inward_turning", "notches.deepest", "spikes.points", "spikes.jutting", "spikes.tips")
    names = (*roots, "notches.lobes", "notches.small_lobes", "elongation.outline")
    values = {name: math.sqrt(total) if name in roots else total for name, total in zip(names, totals, strict=True)}
    area = found.outline.weights @ found.outline.borders.areas
    return values | {"notches.border_length": math.log(found.outline.lengths.sum() / math.sqrt(4 * math.pi * area))}


def edge_cues(found: Survey, box: Box) -> dict[str, float]:
    """Spicules too fine to follow make the image ripple along the smooth body's border."""
    eccentricity = fringe = 0.0
    for section in each_section(found.edge):
        body = body_of(section, box)
        levels = _sampled(found.smooth[section.number], body.real / box.spacing[2], body.imag / box.spacing[1])
        if not math.isnan(found.background):
            levels = np.minimum(levels, 0)
        fringe += section.weight * statistics.median(np.abs(levels - along(levels, _RIPPLE, box)).tolist())
        eccentricity += section.weight * _eccentricity(section)
    return {"elongation.edge": eccentricity, "spikes.fringe": fringe}


def _eccentricity(section: Section) -> float:
    centred = section.points - section.shares @ section.points
    return abs(section.shares @ centred**2) / (section.shares @ np.abs(centred) ** 2)


@compiled()
def _sampled(plane: np.ndarray, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.array([sample(plane, columns[at], rows[at]) for at in range(len(rows))])


# np.roll takes several times as long.
def _next(values: np.ndarray) -> np.ndarray:
    return np.concatenate((values[1:], values[:1]))


def _previous(values: np.ndarray) -> np.ndarray:
    return np.concatenate((values[-1:], values[:-1]))
