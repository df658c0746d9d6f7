"""What drives a concept in one case: the marks of the families of cues that carry it in the fitted reader."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.images import Volume
from pellucid.evidence.concepts.scans import shapes, tissue
from pellucid.evidence.concepts.scans.catalogue import cue_names
from pellucid.evidence.concepts.scans.reader import Reader
from pellucid.evidence.measurements import marks
from pellucid.evidence.measurements.borders import curves
from pellucid.evidence.measurements.box import Box
from pellucid.evidence.measurements.survey import Survey, survey

# A second family is drawn where it carries at least this much of what the first does.
_RUNNER_UP = 0.55
# The family that a concept's name speaks of is drawn alone, where the reader does lean on it.
_NAMED_BY = {
    "spikes": ("spic", "spik"),
    "notches": ("lobul", "notch"),
    "blur": ("margin", "sharp", "defined"),
    "density": ("solid", "glass", "texture"),
    "elongation": ("round", "spher"),
    "calcium": ("calci",),
}
_LEANS = 0.1  # of the variance that all the families carry


def leading_families(reader: Reader, names: Sequence[str], output: int, concept: str = "") -> tuple[str, ...]:
    """The family that carries most of the output's variance, and any close second. None where nothing was learnt."""
    shares: dict[str, float] = {}
    for name, share in zip(names, reader.shares[:, output], strict=True):
        family = name.partition(".")[0]
        shares[family] = shares.get(family, 0.0) + share
    first, second = sorted(shares, key=lambda family: -shares[family])[:2]
    if shares[first] <= 0:
        return ()
    for family, stems in _NAMED_BY.items():
        if any(stem in concept.casefold() for stem in stems) and shares.get(family, 0) >= _LEANS * sum(shares.values()):
            return (family,)
    # Size goes with most things, and shows nothing of any of them.
    return (first, second) if shares[second] >= _RUNNER_UP * shares[first] and second != "size" else (first,)


def draw(volume: Volume, inside: np.ndarray, reader: Reader, output: int, concept: str = "") -> Drawing:
    found, box = survey(volume, inside)
    families = leading_families(reader, cue_names(volume.intensity, len(inside) == 1), output, concept)
    if not families:
        return marks.nothing(found, box, "The ratings gave nothing to learn of this concept")
    drawings = [_MARKS[family](found, box) for family in families]
    return drawings[0] if len(drawings) == 1 else _together(*drawings)


def _spikes(found: Survey, box: Box) -> Drawing:
    strands = marks.spikes(found, box)
    if strands.lines:
        return strands
    tips = np.zeros(len(found.notches), bool)
    for section in shapes.each_section(found.outline):
        tips[section.span] = shapes.jutting(section, box) > shapes.JUTTING
    caption = "No spike runs out from the lesion, and each line is a point of its border that juts out."
    return marks.stretches(found, box, found.outline, tips, caption, "No spike leaves the lesion")


def _blur(found: Survey, box: Box) -> Drawing:
    blurred = tissue.blurred(found, tissue.steepness(found, box))
    caption = "Each line is a stretch of border that is blurred or faint."
    return marks.stretches(found, box, found.edge, blurred, caption, "No stretch of the border is blurred")


def _density(found: Survey, box: Box) -> Drawing:
    if not math.isnan(found.lung):
        return marks.solid_part(found, box)
    caption = "The outline holds the tissue whose intensity was compared with its surroundings."
    return box.drawing(found.lesion.sum(axis=(1, 2)), caption, contours=curves(found.edge.borders))


def _unevenness(found: Survey, box: Box) -> Drawing:
    caption = "Each outline holds a part that is much brighter or darker than the rest."
    return marks.part(found, box, tissue.uneven(found), caption, "The lesion is even throughout")


_MARKS: dict[str, Callable[[Survey, Box], Drawing]] = {
    "size": marks.axes,
    "elongation": marks.axes,
    "notches": marks.notches,
    "spikes": _spikes,
    "blur": _blur,
    "density": _density,
    "unevenness": _unevenness,
    "calcium": marks.calcium,
    "wall": marks.wall,
}


def _together(first: Drawing, second: Drawing) -> Drawing:
    drawn = [drawing for drawing in (first, second) if drawing.contours or drawing.lines or drawing.calipers]
    one, other = (drawing.caption.removesuffix(marks.NOTHING).removesuffix(".") for drawing in (first, second))
    return Drawing(
        np.mean([drawing.slice_shares for drawing in drawn or [first]], axis=0),
        _joined(first.contours, second.contours),
        _joined(first.lines, second.lines),
        _joined(first.calipers, second.calipers),
        caption=f"{one}; {other[0].lower()}{other[1:]}{'.' if drawn else marks.NOTHING}",
    )


def _joined(*parts: Mapping[int, Sequence[np.ndarray]]) -> dict[int, list[np.ndarray]]:
    return {index: [mark for part in parts for mark in part.get(index, ())] for index in sorted(set().union(*parts))}
