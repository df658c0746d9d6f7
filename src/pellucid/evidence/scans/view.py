"""The part of a scan that is read."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from pellucid.core.images import Volume
from pellucid.core.regions import Regions
from pellucid.evidence.scans.threshold_lungs import find_lungs
from pellucid.evidence.subject import Subject


class Region(StrEnum):
    AUTO = "auto"  # its mask; else its lungs, if it is a chest; else all of it
    MASK = "mask"
    LUNGS = "lungs"  # its mask where it has one
    WHOLE = "whole"


@dataclass(frozen=True, eq=False)
class View:
    volume: Volume
    regions: Regions | None
    found: Region

    @property
    def inside(self) -> np.ndarray:
        return self.regions.union if self.regions else np.ones(self.volume.voxels.shape, bool)

    @property
    def region_name(self) -> str:
        if self.found is Region.LUNGS:
            return "the lungs, found automatically"
        names = self.regions.names if self.regions else ()
        return "the mask" if list(names) == ["lesion"] else " and ".join(names)


def whole_view(subject: Subject) -> View:
    return View(subject.volume, None, Region.WHOLE)


def focused_view(subject: Subject) -> View:
    if subject.regions is not None:
        return View(subject.volume, subject.regions, Region.MASK)
    lungs = find_lungs(subject.volume)
    if lungs is None:
        return whole_view(subject)
    return View(subject.volume, Regions({"lungs": lungs}, subject.volume.geometry), Region.LUNGS)
