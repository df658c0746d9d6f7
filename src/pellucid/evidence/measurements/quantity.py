"""A measurement's entry in the catalogue."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pellucid.core.variables import Variable

if TYPE_CHECKING:
    from pellucid.evidence.scans.forms import Scale


@dataclass(frozen=True)
class Quantity:
    name: str
    meaning: str  # a clinician's short words
    unit: str  # `{}` stands for mm, or for px where the spacing is unknown
    definition: str
    zero_means: str = ""
    plainness: float = 1.0

    def variable(self, region: str, length_unit: str = "", ending: str = "") -> Variable:
        return Variable(
            f"{region}.{self.name}{ending}",
            "measurements",
            meaning=self.meaning[0].upper() + self.meaning[1:],
            unit=self.unit.replace("{}", length_unit),
            region=region,
            zero_means=self.zero_means,
            plainness=self.plainness,
        )

    def of_scan(self, region: str, scale: "Scale") -> Variable:
        # Pixels are named in the column too, so that a table cannot pass them off as millimetres.
        return self.variable(region, scale.length_unit, "_px" if "{}" in self.unit and not scale.millimetres else "")
