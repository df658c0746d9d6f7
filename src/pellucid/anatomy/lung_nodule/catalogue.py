"""What a radiologist measures of a lesion in the lung, taken to the edge that the image shows, so that it is steady."""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np

from pellucid.anatomy.general import cue_marks, findings, marks
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.cues import cues
from pellucid.anatomy.general.survey import Survey
from pellucid.anatomy.grey import CALCIUM
from pellucid.anatomy.lung_nodule import diameters
from pellucid.anatomy.lung_nodule.edge import SOLID, survey_in_lung
from pellucid.anatomy.quantity import Measurement, Quantity
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.drawings import Drawing
from pellucid.core.images import Volume

Surveyor = Callable[[Volume, np.ndarray], tuple[Survey, Box]]


def solid_share(found: Survey, box: Box) -> float:
    return float(100 * np.count_nonzero(found.levels > SOLID) / len(found.levels))


def draw_solid_part(found: Survey, box: Box) -> Drawing:
    caption = f"The outline holds the solid part, above {SOLID:.0f} HU."
    return marks.part(found, box, found.smooth > SOLID, caption, "No part of the lesion is solid")


def wall_contact(found: Survey, box: Box) -> float:
    return 100 * found.edge.lengths[found.wall].sum() / found.edge.lengths.sum()


def draw_wall(found: Survey, box: Box) -> Drawing:
    if math.isnan(found.background):
        return marks.nothing(found, box, "The lesion does not lie in aerated lung, and this does not apply")
    caption = "The line is the border that lies against the chest wall, the mediastinum or the diaphragm."
    return marks.stretches(found, box, found.edge, found.wall, caption, "The lesion does not touch the chest wall")


_CATALOGUE = (
    (
        Quantity(
            "mean_diameter",
            "Mean diameter",
            "{}",
            "The mean of the long and short axes, each taken to the edge of the lesion's body",
        ),
        findings.mean_diameter,
        marks.axes,
    ),
    (
        Quantity("solid_share", "Solid part", "%", f"The share of the lesion above {SOLID:.0f} HU", "none"),
        solid_share,
        draw_solid_part,
    ),
    (
        Quantity("calcified_share", "Calcified part", "%", f"The share of the lesion above {CALCIUM:.0f} HU", "none"),
        findings.calcified_share,
        marks.calcium,
    ),
    (
        Quantity(
            "wall_contact",
            "Contact with the chest wall",
            "%",
            "The share of the border with solid tissue, at least 7 mm wide and deep, against it; 0 outside the lung",
            "none",
        ),
        wall_contact,
        draw_wall,
    ),
    (
        Quantity("concavity", "Concavity of the border", "%", "The share of the convex hull that lies in notches"),
        findings.concavity,
        marks.notches,
    ),
    (
        Quantity(
            "spikes",
            "Spikes",
            "per slice",
            "The number of thin, dense lines that run 2 mm or more from the lesion's body, within or beyond "
            "its outline",
            "none",
        ),
        findings.spikes,
        marks.spikes,
    ),
    (
        Quantity(
            "sharpness",
            "Sharpness of the border",
            "HU per {}",
            "The steepest slope of the mean profile across the border, where it is clear of the wall",
        ),
        findings.sharpness,
        marks.free_border,
    ),
)


_DIAMETERS = (
    (
        Quantity("long_axis", "Long axis", "{}", "The longest line across the lesion's body in one slice"),
        diameters.long_axis,
        marks.axes,
    ),
    (
        Quantity("short_axis", "Short axis", "{}", "The longest line across the body at right angles to the long axis"),
        diameters.short_axis,
        marks.axes,
    ),
    (
        Quantity("solid_diameter", "Diameter of the solid part", "{}", "The long axis of the solid part", "none"),
        diameters.solid_diameter,
        diameters.draw_solid_diameter,
    ),
    (
        Quantity("longest_axis", "Longest axis in 3D", "{}", "The longest line through the body, in any direction"),
        diameters.longest_axis,
        diameters.draw_longest_axis,
    ),
)


def _surveyor(edition: int) -> Surveyor:
    return survey_in_lung if edition == 1 else diameters.survey_of_body


def _on_survey(surveyor: Surveyor, work: Callable[[Survey, Box], Any], view: ScanView, region: str) -> Any:
    return work(*view.of_region(surveyor, region))


@cache
def measurements(edition: int) -> tuple[Measurement, ...]:
    on_survey = partial(partial, _on_survey, _surveyor(edition))
    entries = _CATALOGUE if edition == 1 else (*_CATALOGUE, *_DIAMETERS)
    return tuple(Measurement(quantity, on_survey(measure), on_survey(draw)) for quantity, measure, draw in entries)


def lung_cues(view: ScanView, edition: int) -> dict[str, float]:
    found, box = view.of_region(_surveyor(edition))
    return cues(view, found, box) | {
        "density.solid_share": solid_share(found, box),
        "density.above_ground_glass": float(np.mean(found.levels > -600)),
        "wall.contact": wall_contact(found, box),
    }


def draw_lung_cues(view: ScanView, shares: Mapping[str, float], concept: str, edition: int) -> Drawing:
    found, box = view.of_region(_surveyor(edition))
    in_lung = {} if math.isnan(found.background) else {"density": draw_solid_part}
    return cue_marks.draw(found, box, {**cue_marks.MARKS, "wall": draw_wall, **in_lung}, shares, concept)
