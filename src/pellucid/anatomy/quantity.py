"""A measurement's entry in the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pellucid.anatomy.forms import Scale
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.drawings import Drawing
from pellucid.core.variables import Variable


@dataclass(frozen=True)
class Quantity:
    name: str
    meaning: str  # a clinician's short words
    unit: str  # `{}` stands for mm, or for px where the spacing is unknown
    definition: str
    zero_means: str = ""
    priority: float = 1.0

    def variable(self, region: str, length_unit: str = "", ending: str = "") -> Variable:
        return Variable(
            f"{region}.{self.name}{ending}",
            "measurements",
            meaning=self.meaning[0].upper() + self.meaning[1:],
            unit=self.unit.replace("{}", length_unit),
            region=region,
            zero_means=self.zero_means,
            priority=self.priority,
        )

    def of_scan(self, region: str, scale: Scale) -> Variable:
        # Pixels are named in the column too, so that a table cannot pass them off as millimetres.
        return self.variable(region, scale.length_unit, "_px" if "{}" in self.unit and not scale.millimetres else "")


class Measurement(NamedTuple):
    """Of one region of a scan. Each function takes the scan's view and the region's name."""

    quantity: Quantity
    measure: Callable[[ScanView, str], float]
    draw: Callable[[ScanView, str], Drawing]
