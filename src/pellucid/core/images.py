"""Images in memory. Each is valid once built."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from pellucid.core.geometry import Geometry, Spacing

_UNPLACED = Geometry.from_spacing(None)


class Intensity(StrEnum):
    """What a volume's numbers mean."""

    HOUNSFIELD = "hounsfield"
    GREY = "grey"  # 8-bit, already windowed
    ARBITRARY = "arbitrary"  # MRI and anything else with no fixed scale


@dataclass(frozen=True, eq=False)
class Volume:
    """A grey scan as (slice, row, column).

    Where the file gives an orientation, the axes run towards the head, the back and the patient's left,
    so a slice looks as a radiologist expects. Thick coronal or sagittal slices stay as they were acquired.
    """

    voxels: np.ndarray
    intensity: Intensity
    geometry: Geometry = _UNPLACED
    acquisition: Mapping[str, str] = field(default_factory=dict)  # modality, scanner, kernel; no patient tag
    notes: tuple[str, ...] = ()
    patient_key: str = ""  # a hash of the header's patient id, where it has a real one

    def __post_init__(self) -> None:
        if self.voxels.ndim != 3 or self.voxels.size == 0:
            raise ValueError(f"Expected voxels as (slice, row, column), got shape {self.voxels.shape}.")
        if not isinstance(self.geometry, Geometry):
            raise TypeError(f"Expected a Geometry, such as Geometry.from_spacing(...), got {self.geometry}.")

    @property
    def spacing(self) -> Spacing | None:
        return self.geometry.spacing


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright photograph as (row, column, RGB) bytes."""

    pixels: np.ndarray
    acquisition: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    patient_key: str = ""

    def __post_init__(self) -> None:
        if self.pixels.dtype != np.uint8 or self.pixels.ndim != 3 or self.pixels.shape[2] != 3:
            raise ValueError(f"Expected (row, column, 3) bytes, got {self.pixels.shape} {self.pixels.dtype}.")

    @property
    def geometry(self) -> Geometry:
        return _UNPLACED
