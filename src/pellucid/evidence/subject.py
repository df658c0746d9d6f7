"""A case while it is being read. Its files are opened once, however many sources look at them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from pellucid.core.cases import Case
from pellucid.core.classes import find_concept
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.core.regions import Regions
from pellucid.reading.images import read_photo, read_volume
from pellucid.reading.masks import read_regions

Result = TypeVar("Result")


class Subject:
    def __init__(self, case: Case, jobs: int = 1, device: str = "cpu", every_slice: bool = False) -> None:
        """`every_slice` asks for places in full, where a page would do with a sample of the slices."""
        self.case, self.jobs, self.device, self.every_slice = case, jobs, device, every_slice
        self.changed = False  # it no longer holds what its files do
        self._kept: dict[Any, Any] = {}

    def once(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """`work(self, *arguments)`, computed at most once."""
        key = (work, *arguments)
        if key not in self._kept:
            self._kept[key] = work(self, *arguments)
        result: Result = self._kept[key]
        return result

    @property
    def volume(self) -> Volume:
        return self.once(_volume)

    @property
    def regions(self) -> Regions | None:
        """The mask's, on the volume's grid."""
        return self.once(_regions)

    @property
    def photo(self) -> Photo:
        return self.once(_photo)

    @property
    def photo_mask(self) -> np.ndarray | None:
        return self.once(_photo_mask)

    def outline(self, concept: str) -> np.ndarray | None:
        """Where the sheet says that a concept lies in the photograph."""
        column = find_concept(concept, list(self.case.outlines))
        return read_regions(self.case.outlines[column], self.photo).union if column else None

    def as_scan(self, volume: Volume, masks: dict[str, np.ndarray] | None) -> "Subject":
        """The same case with a changed scan, for a test of steadiness."""
        return self._changed({_volume: volume, _regions: masks and Regions(masks, volume.geometry)})

    def as_photo(self, pixels: np.ndarray, mask: np.ndarray | None) -> "Subject":
        return self._changed({_photo: Photo(pixels), _photo_mask: mask})

    def with_border_moved(self, outwards: bool) -> "Subject":
        """With each region's outline one pixel further out, or in, within each slice."""
        masks = {name: _moved(inside, outwards) for name, inside in self.regions.items()} if self.regions else None
        return self.as_scan(self.volume, masks)

    def without_spacing(self) -> "Subject":
        volume = self.volume
        if volume.spacing is None or volume.intensity is not Intensity.GREY:
            return self
        bare = replace(volume, geometry=Geometry.from_spacing(None))
        return self.as_scan(bare, dict(self.regions.items()) if self.regions else None)

    def _changed(self, contents: dict[Any, Any]) -> "Subject":
        changed = Subject(self.case, self.jobs, self.device)
        changed._kept = {(work,): content for work, content in contents.items()}
        changed.changed = True
        return changed


def knows_outline(case: Case, concept: str) -> bool:
    """A blank outline is unknown, unless the concept is absent."""
    absent = case.concepts.get(find_concept(concept, list(case.concepts)) or "") is False
    return absent or find_concept(concept, list(case.outlines)) is not None


def _volume(subject: Subject) -> Volume:
    return read_volume(subject.case, subject.jobs)


def _photo(subject: Subject) -> Photo:
    return read_photo(subject.case)


def _regions(subject: Subject) -> Regions | None:
    case = subject.case
    return read_regions(case.mask, subject.volume, case.roi, dict(case.rois) or None) if case.mask else None


def _photo_mask(subject: Subject) -> np.ndarray | None:
    case = subject.case
    return read_regions(case.mask, subject.photo, case.roi, dict(case.rois) or None).union if case.mask else None


def _moved(inside: np.ndarray, outwards: bool) -> np.ndarray:
    moved, join = inside.copy(), np.logical_or if outwards else np.logical_and
    for target, source in ((moved, inside), (moved.swapaxes(1, 2), inside.swapaxes(1, 2))):
        join(target[:, 1:], source[:, :-1], out=target[:, 1:])
        join(target[:, :-1], source[:, 1:], out=target[:, :-1])
    # A region of a pixel or two has no border to spare.
    return moved if moved.any() else inside
