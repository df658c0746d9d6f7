"""A lesion's findings, drawn where its survey found them."""

from collections.abc import Iterator

import numpy as np

from pellucid.anatomy.general import findings
from pellucid.anatomy.general.borders import Borders, Sections, curves, trace
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.survey import Survey, unit_of
from pellucid.anatomy.grey import CALCIUM
from pellucid.core.drawings import Drawing

NOTHING = ", so there is nothing to draw."

_SHALLOWEST_NOTCH = 0.25  # mm; shallower ones are the pixels' staircase
_ON_THE_HULL = 1e-6


def axes(found: Survey, box: Box) -> Drawing:
    index = found.axes.slice
    caption = "The calipers are the long and short axes, from edge to edge of the lesion."
    return box.drawing(box.only(index), caption, calipers=[(index, ends) for ends in found.axes.ends])


def calcium(found: Survey, box: Box) -> Drawing:
    caption = f"The outline holds the calcium, above {CALCIUM:.0f} HU."
    return part(found, box, found.smooth > CALCIUM, caption, "No part of the lesion is as dense as calcium")


def free_border(found: Survey, box: Box) -> Drawing:
    caption = "The line is the border across which the change in density was measured."
    return stretches(found, box, found.edge, findings.free_lengths(found) > 0, caption, "The lesion has no border")


def notches(found: Survey, box: Box) -> Drawing:
    bays = []
    weights = np.zeros(len(box.slices))
    for index, run in runs(found.outline.borders, found.notches > _ON_THE_HULL):
        if found.notches[run].max() >= _SHALLOWEST_NOTCH * unit_of(box.spacing):
            bays.append((index, found.outline.borders.points[run]))
            weights[index] += found.notches[run] @ found.outline.lengths[run]
    if not bays:
        return nothing(found, box, "The border has no notch")
    return box.drawing(weights, "Each outline is a notch in the border, between two lobes or spikes.", contours=bays)


def spikes(found: Survey, box: Box) -> Drawing:
    if len(found.strands.paths) == 0:
        return nothing(found, box, "No spike leaves the lesion")
    paths = [path[path[:, 2] > 0, :2] for path in found.strands.paths]
    weights = np.bincount(found.strands.slices, found.strands.weights, len(box.slices))
    caption = "Each line follows a spike, or a fine vessel, out from the lesion's body."
    return box.drawing(weights, caption, lines=zip(found.strands.slices, paths, strict=True))


def part(found: Survey, box: Box, chosen: np.ndarray, caption: str, absence: str) -> Drawing:
    """The lesion's chosen voxels."""
    chosen = chosen & found.lesion
    if not chosen.any():
        return nothing(found, box, absence)
    return box.drawing(chosen.sum(axis=(1, 2)), caption, contours=curves(trace(chosen, box.spacing)))


def stretches(found: Survey, box: Box, sections: Sections, chosen: np.ndarray, caption: str, absence: str) -> Drawing:
    """The sections' chosen points."""
    if not chosen.any():
        return nothing(found, box, absence)
    borders = sections.borders
    slices = np.repeat(borders.slices, np.diff(borders.starts))
    lines = [(index, borders.points[run]) for index, run in runs(borders, chosen)]
    return box.drawing(np.bincount(slices, sections.lengths * chosen, len(box.slices)), caption, lines=lines)


def nothing(found: Survey, box: Box, absence: str) -> Drawing:
    return box.drawing(found.lesion.sum(axis=(1, 2)), absence + NOTHING)


def runs(borders: Borders, chosen: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each unbroken run of chosen points, with the point before and after it, and its slice."""
    for index, first, stop in zip(borders.slices, borders.starts[:-1], borders.starts[1:], strict=True):
        if not chosen[first:stop].any():
            continue
        points = first + (chosen[first:stop].argmin() + np.arange(stop - first + 1)) % (stop - first)
        if chosen[points].all():
            yield index, points
            continue
        changes = np.flatnonzero(np.diff(chosen[points]))
        for before, last in zip(changes[::2], changes[1::2], strict=True):
            yield index, points[before : last + 2]
