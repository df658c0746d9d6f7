"""What sort of scan a case is. Values from scans of different sorts cannot be compared."""

from dataclasses import dataclass

from pellucid.core.images import Intensity
from pellucid.evidence.scans.view import Region, View

INVERTED = "it is a chest with its grey levels inverted, so that air is white. Export it with air as black."
_VALUES_IN_WORDS = {
    Intensity.HOUNSFIELD: "Hounsfield units",
    Intensity.GREY: "8-bit grey levels",
    Intensity.ARBITRARY: "values on no fixed scale (MRI, or shifted, rescaled or windowed CT)",
}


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
class ScanForm:
    scale: Scale
    found: Region
    region_names: tuple[str, ...]
    one_slice: bool
    coloured: bool
    masked: bool = False
    lobes: bool = False
    upright: bool = False  # a chest whose file says which end is the head
    inverted: bool = False  # a chest in which air is white

    @classmethod
    def of(cls, view: View) -> "ScanForm":
        volume = view.volume
        return cls(
            Scale(volume.intensity, volume.spacing is not None),
            view.found,
            tuple(view.regions.names) if view.regions else (),
            len(volume.voxels) == 1,
            "colour" in volume.acquisition,
            view.masked,
            view.lungs is not None and view.lungs.lobes is not None,
            view.lungs is not None and volume.geometry.plane == "axial",
            view.inverted,
        )
