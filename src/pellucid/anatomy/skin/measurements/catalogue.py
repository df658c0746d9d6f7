"""The measurements of a lesion in a photograph."""

from dataclasses import replace

from pellucid.anatomy.quantity import Quantity
from pellucid.anatomy.skin.closeup import Closeup
from pellucid.anatomy.skin.measurements.border import abrupt_border, border_irregularity, long_axis
from pellucid.anatomy.skin.measurements.colours import COLOURS, colour_marks, colour_variation
from pellucid.anatomy.skin.measurements.marks import Marked
from pellucid.anatomy.skin.measurements.symmetry import pattern_asymmetry, shape_asymmetry

SCALE_FREE = (
    Quantity(
        "asymmetry",
        "asymmetry of shape",
        "%",
        "The share of the lesion that its mirror image does not cover, averaged over its two principal axes.",
    ),
    Quantity(
        "pattern_asymmetry",
        "asymmetry of pattern",
        "ΔE",
        "The mean CIELAB distance between places that face each other across either principal axis.",
    ),
    Quantity(
        "border_irregularity",
        "border irregularity",
        "%",
        "How much longer the border is than that of an ellipse of the same area and proportions.",
    ),
    Quantity(
        "abrupt_border",
        "abrupt border",
        "%",
        "The share of the visible border at which lightness rises by 12 L* within 2% of the lesion's length.",
        "none",
    ),
    Quantity(
        "colour_variation",
        "variation of colour",
        "ΔE",
        "The root-mean-square CIELAB distance from the lesion's mean colour.",
    ),
    *(
        Quantity(
            f"{name.replace(' ', '_').replace('-', '_')}_share",
            f"{name} area",
            "%",
            f"The share of the lesion that is {name}.",
            "none",
        )
        for name in COLOURS
    ),
    Quantity("colours", "number of colours", "", "How many of the six colours each cover 5% of the lesion."),
)
LONG_AXIS = Quantity("long_axis", "long axis", "mm", "The longest diameter, where the pixel size is known.")


def measure(closeup: Closeup, pixel_mm: float | None) -> dict[str, Marked]:
    """Size is left out where the scale is unknown, as it would then tell only of the zoom."""
    singles = (shape_asymmetry, pattern_asymmetry, border_irregularity, abrupt_border, colour_variation)
    marks = [*(single(closeup) for single in singles), *colour_marks(closeup)]
    found = {quantity.name: marked for quantity, marked in zip(SCALE_FREE, marks, strict=True)}
    if pixel_mm is not None:
        axis = long_axis(closeup)
        found[LONG_AXIS.name] = replace(axis, value=axis.value * pixel_mm)
    return found
