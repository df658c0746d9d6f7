"""The paper's 23 features of a binary image, in the kernel's order."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from pellucid.core.variables import Variable
from pellucid.evidence.contours.paper.filters import FILTERS


class Family(NamedTuple):
    name: str
    symbol: str
    meaning: str
    unit: str
    squared_unit: str
    of_contour: Callable[[np.ndarray], float]  # picks out the deciding contour in a report


class Statistic(NamedTuple):
    name: str
    symbol: str
    meaning: str  # with {} for the filter
    unit: str
    family: Family | None = None


_FAMILIES = (
    Family("perimeter", "CPer", "perimeter", "px", "px²", lambda points: cv2.arcLength(points, True)),
    Family("area", "CAr", "area", "px²", "px⁴", cv2.contourArea),
    Family("vertices", "CVNu", "vertex count", "", "", len),
    Family("gravity", "CCG", "centre of gravity (x and y averaged)", "px", "px²", lambda points: points.mean()),
    Family("irregularity", "CIrr", "irregularity", "px²", "px⁴", lambda points: points.var()),
)
_SUMMARIES = (
    ("mean", "Av", "Mean"),
    ("variance", "Var", "Variance of the"),
    ("max", "Max", "Greatest"),
    ("min", "Min", "Least"),
)

STATISTICS = (
    Statistic("image_mean", "E(BI)", "Share of the pixels that are {}", ""),
    Statistic("image_variance", "VAR(BI)", "Variance of the binary image of pixels {}", ""),
    Statistic("contour_count", "NuCs", "Number of contours around pixels {}", ""),
    *(
        Statistic(
            f"{family.name}_{summary}",
            symbol + family.symbol,
            f"{words} {family.meaning} of the contours around pixels {{}}",
            family.squared_unit if summary == "variance" else family.unit,
            family,
        )
        for family in _FAMILIES
        for summary, symbol, words in _SUMMARIES
    ),
)


@cache
def catalogue_for(one_slice: bool) -> tuple[Variable, ...]:
    return tuple(
        Variable(
            f"{entry.name}.{statistic.name}",
            "contours",
            meaning=statistic.meaning.format(entry.meaning) + ("" if one_slice else ", averaged over slices"),
            unit=statistic.unit,
        )
        for entry in FILTERS
        for statistic in STATISTICS
    )
