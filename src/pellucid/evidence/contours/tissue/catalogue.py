"""The default preset's filters and quantities, from which its columns and their wording derive."""

from functools import cache
from typing import NamedTuple

from pellucid.anatomy.forms import Scale
from pellucid.core.images import Intensity
from pellucid.core.variables import Variable

_EVERYTHING = -1e9
# What each step away from a plain reading, such as a tissue's volume, costs a feature in selection.
_LESS_PLAIN = 0.7
_SHAPES = ("raggedness", "elongation", "spread", "offset")
_HARDER_TO_PICTURE = ("border_density", "piece_density", "hole_density", "spread", "offset")


class Filter(NamedTuple):
    name: str
    meaning: str
    cut: float
    sign: int = 1  # -1 keeps what lies below the cut
    plane: int = 0  # see kernel.Tracing


class Quantity(NamedTuple):
    """A number for each slice. In `meaning` and the units, {} stands for the filter and the unit of length."""

    name: str
    meaning: str
    unit: str = ""
    length_power: int = 0
    factor: float = 1.0
    total: tuple[str, str] | None = None  # the meaning and unit of its sum over slices, times their spacing
    relative: bool = False  # a ratio or a shape, which a sliver of the region would distort


class Column(NamedTuple):
    filter: int
    quantity: int
    over_slices: str


TISSUE_FILTERS = (
    Filter("region", "the whole region", _EVERYTHING),
    Filter("air", "air (below -900 HU)", -900, -1),
    Filter("aerated", "aerated tissue (below -600 HU)", -600, -1),
    Filter("ground_glass", "ground glass or denser (above -750 HU)", -750),
    Filter("dense_ground_glass", "dense ground glass or denser (above -500 HU)", -500),
    Filter("solid", "solid tissue (above -300 HU)", -300),
    Filter("fat", "fat or denser (above -100 HU)", -100),
    Filter("soft_tissue", "soft tissue or denser (above 20 HU)", 20),
    Filter("enhancing", "enhancing tissue or denser (above 100 HU)", 100),
    Filter("calcium", "calcium (above 200 HU)", 200),
    Filter("dense_calcium", "dense calcium (above 400 HU)", 400),
    Filter("dense_spots", "locally dense spots or rims (40 HU above their surroundings)", 40, 1, 1),
    Filter("lucent_spots", "locally lucent spots or rims (40 HU below their surroundings)", -40, -1, 1),
    Filter("very_dense_spots", "locally very dense spots or rims (120 HU above their surroundings)", 120, 1, 1),
    Filter("very_lucent_spots", "locally very lucent spots or rims (120 HU below their surroundings)", -120, -1, 1),
)
GREY_FILTERS = (
    Filter("region", "the whole region", _EVERYTHING),
    *(
        Filter(f"grey_{level}", f"areas brighter than grey level {level}", level)
        for level in (16, 40, 64, 96, 128, 160, 192, 224, 245)
    ),
    *(
        Filter(
            f"{word}_{kind}_{step}",
            f"{kind} or rims {step} grey levels {word} than their surroundings",
            sign * step,
            sign,
            plane,
        )
        for kind, plane, steps in (("specks", 1, (3, 10)), ("spots", 2, (3, 10, 30)))
        for step in steps
        for word, sign in (("brighter", 1), ("darker", -1))
    ),
)

QUANTITIES = (
    Quantity("area", "Area of {}", "{}²", 2, total=("Volume of {}", "{}³")),
    Quantity("perimeter", "Outline length of {}", "{}", 1, total=("Side surface of {}", "{}²")),
    Quantity("piece_count", "Separate patches of {}", total=("Summed height of the patches of {}", "{}")),
    Quantity("hole_count", "Number of areas enclosed by {}", total=("Summed height of the areas enclosed by {}", "{}")),
    Quantity("largest_area", "Largest patch, with all that it encloses, of {}", "{}²", 2),
    Quantity("share", "Share of the region taken by {}", "%", 0, 100, relative=True),
    Quantity("border_density", "Outline density of {}", "{} per 100 {}²", -1, 100, relative=True),
    Quantity("piece_density", "Patch density of {}", "per 1000 {}²", -2, 1000, relative=True),
    Quantity("hole_density", "Density of the areas enclosed by {}", "per 1000 {}²", -2, 1000, relative=True),
    Quantity("raggedness", "Raggedness of {}", "times a circle's", relative=True),
    Quantity("elongation", "Elongation of {}", "length to width", relative=True),
    Quantity("spread", "Patch radius of {}", "{}", 1, relative=True),
    Quantity("offset", "Distance from the centre to {}", "{}", 1, relative=True),
)
_OVER_SLICES = {"mean": "slice average", "max": "at its peak slice", "total": "whole scan"}


def filters_for(intensity: Intensity) -> tuple[Filter, ...]:
    return TISSUE_FILTERS if intensity is Intensity.HOUNSFIELD else GREY_FILTERS


@cache
def columns_for(intensity: Intensity) -> tuple[Column, ...]:
    return tuple(
        Column(number, at, over_slices)
        for number in range(len(filters_for(intensity)))
        for at, quantity in enumerate(QUANTITIES)
        for over_slices in _OVER_SLICES
        if over_slices != "total" or quantity.total
    )


@cache
def catalogue_for(scale: Scale, one_slice: bool) -> tuple[Variable, ...]:
    features = []
    for number, at, over_slices in columns_for(scale.intensity):
        entry = filters_for(scale.intensity)[number]
        quantity = QUANTITIES[at]
        summed = quantity.total if over_slices == "total" else None
        meaning, unit = summed or (quantity.meaning, quantity.unit)
        # Pixels are named in the column too, so that a table cannot pass them off as millimetres.
        ending = "_px" if "{}" in unit and not scale.millimetres else ""
        name = f"{entry.name}.{quantity.name}_{over_slices}{ending}"
        obscurities = (entry.plane > 0) + (quantity.name in _HARDER_TO_PICTURE) + (bool(summed) and "count" in name)
        # A slice without the tissue has no shape, and its 0 would drag a mean below what any shape can be.
        diluted = quantity.name in _SHAPES and over_slices == "mean" and entry.name != "region" and not one_slice
        over = "slice average, with 0 for a slice that has none" if diluted else _OVER_SLICES[over_slices]
        features.append(
            Variable(
                name,
                "contours",
                meaning=meaning.format(entry.meaning) + ("" if one_slice else f", {over}"),
                unit=unit.replace("{}", scale.length_unit),
                is_size=(entry.name, quantity.name, over_slices) == ("region", "area", "max"),
                priority=0 if diluted else _LESS_PLAIN**obscurities,
                zero_means="" if entry.name == "region" and quantity.name == "offset" else "none",
            )
        )
    return tuple(features)
