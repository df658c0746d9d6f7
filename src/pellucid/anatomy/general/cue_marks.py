"""What drives a concept in one case: the marks of the families of cues that carry it in the fitted reader."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pellucid.anatomy.general import marks, shapes, tissue
from pellucid.anatomy.general.borders import curves
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.survey import Survey
from pellucid.core.drawings import Drawing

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


Marks = Mapping[str, Callable[[Survey, Box], Drawing]]
"""How each family of cues is drawn."""


def leading_families(by_cue: Mapping[str, float], concept: str = "") -> tuple[str, ...]:
    """The family that carries most of a concept's variance, and any close second. None where nothing was learnt."""
    shares: dict[str, float] = defaultdict(float)
    for name, share in by_cue.items():
        shares[name.partition(".")[0]] += share
    first, second = sorted(shares, key=lambda family: -shares[family])[:2]
    if shares[first] <= 0:
        return ()
    for family, stems in _NAMED_BY.items():
        if any(stem in concept.casefold() for stem in stems) and shares.get(family, 0) >= _LEANS * sum(shares.values()):
            return (family,)
    # Size goes with most things, and shows nothing of any of them.
    return (first, second) if shares[second] >= _RUNNER_UP * shares[first] and second != "size" else (first,)


def draw(found: Survey, box: Box, by_family: Marks, shares: Mapping[str, float], concept: str) -> Drawing:
    families = leading_families(shares, concept)
    if not families:
        return marks.nothing(found, box, "The ratings gave nothing to learn of this concept")
    drawings = [by_family[family](found, box) for family in families]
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
    caption = "The outline holds the tissue whose intensity was compared with its surroundings."
    return box.drawing(found.lesion.sum(axis=(1, 2)), caption, contours=curves(found.edge.borders))


def _unevenness(found: Survey, box: Box) -> Drawing:
    caption = "Each outline holds a part that is much brighter or darker than the rest."
    return marks.part(found, box, tissue.uneven(found), caption, "The lesion is even throughout")


MARKS: Marks = {
    "size": marks.axes,
    "elongation": marks.axes,
    "notches": marks.notches,
    "spikes": _spikes,
    "blur": _blur,
    "density": _density,
    "unevenness": _unevenness,
    "calcium": marks.calcium,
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
