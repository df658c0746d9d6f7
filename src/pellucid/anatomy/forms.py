"""What sort of image a case is. Values from images of different sorts cannot be compared."""

from dataclasses import dataclass
from enum import StrEnum

from pellucid.core.images import Intensity

_VALUES_IN_WORDS = {
    Intensity.HOUNSFIELD: "Hounsfield units",
    Intensity.GREY: "8-bit grey levels",
    Intensity.ARBITRARY: "values on no fixed scale (MRI, or shifted, rescaled or windowed CT)",
}


class Region(StrEnum):
    AUTO = "auto"  # its mask; else what its anatomy finds; else all of it
    MASK = "mask"
    FOUND = "found"  # the anatomy's own region, for which a mask may stand in
    WHOLE = "whole"


@dataclass(frozen=True)
class Scale:
    intensity: Intensity
    millimetres: bool

    def __str__(self) -> str:
        return _VALUES_IN_WORDS[self.intensity] + (" with a known spacing" if self.millimetres else "")

    @property
    def is_bare_picture(self) -> bool:
        return self.intensity is Intensity.GREY and not self.millimetres

    @property
    def length_unit(self) -> str:
        return "mm" if self.millimetres else "px"


@dataclass(frozen=True)
class Form:
    scale: Scale
    found: Region
    region_names: tuple[str, ...]
    one_slice: bool
    coloured: bool
    masked: bool = False
    photograph: bool = False
    traits: tuple[str, ...] = ()  # what else its anatomy's variables depend on
