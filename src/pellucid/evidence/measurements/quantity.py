"""A measurement's entry in the catalogue."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    name: str
    meaning: str  # a radiologist's short words
    unit: str  # `{}` stands for mm, or for px where the spacing is unknown
    definition: str
