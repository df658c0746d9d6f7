"""The part of a scan that is read."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from pellucid.core.images import Volume
from pellucid.core.regions import LESION, Regions
from pellucid.evidence.scans.lungs import by_threshold
from pellucid.evidence.scans.lungs.finding import Lungs, find_lungs
from pellucid.evidence.scans.lungs.labels import lungs_from_labels, may_be_lungs
from pellucid.evidence.scans.lungs.survey import is_inverted
from pellucid.evidence.subject import Subject
from pellucid.reading.masks import read_labels

LUNGS = "lungs"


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
    masked: bool = False
    lungs: Lungs | None = None
    inverted: bool = False

    @property
    def inside(self) -> np.ndarray:
        return self.regions.union if self.regions else np.ones(self.volume.voxels.shape, bool)

    @property
    def region_name(self) -> str:
        if self.found is Region.LUNGS:
            return "the lungs, as the mask gives them" if self.masked else "the lungs, found automatically"
        names = self.regions.names if self.regions else ()
        return "the mask" if list(names) == [LESION] else " and ".join(names)


def whole_view(subject: Subject) -> View:
    return View(subject.volume, None, Region.WHOLE)


def focused_view(subject: Subject) -> View:
    volume, regions = subject.volume, subject.regions
    if regions is None and is_inverted(volume):
        return View(volume, None, Region.WHOLE, inverted=True)
    lungs = find_lungs(volume, subject.jobs) if regions is None else _given_lungs(subject, regions)
    if lungs is not None:
        return View(volume, Regions({LUNGS: lungs.labels > 0}, volume.geometry), Region.LUNGS, bool(regions), lungs)
    return View(volume, regions, Region.MASK, masked=True) if regions else whole_view(subject)


def threshold_view(subject: Subject) -> View:
    """What a model of format 1 was trained on."""
    volume = subject.volume
    if subject.regions is not None:
        return View(volume, subject.regions, Region.MASK, masked=True)
    inside = by_threshold.find_lungs(volume)
    return (
        whole_view(subject) if inside is None else View(volume, Regions({LUNGS: inside}, volume.geometry), Region.LUNGS)
    )


def _given_lungs(subject: Subject, regions: Regions) -> Lungs | None:
    """A part that the user has named as something else is never taken for lungs."""
    case, volume, inside = subject.case, subject.volume, regions.union
    named_otherwise = case.roi or (case.rois and regions.names != (LUNGS,))
    if named_otherwise or not may_be_lungs(volume, inside):
        return None
    # The file's own labels tell the lobes apart.
    labels = read_labels(case.mask, volume) if case.mask and not (case.rois or subject.changed) else inside
    return lungs_from_labels(volume, labels, subject.jobs)
