"""A case while it is being read. Its files are opened once, however many sources look at them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.classes import find_concept
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.core.memo import Memo
from pellucid.core.regions import Regions
from pellucid.reading.images import read_image, read_photo, read_volume
from pellucid.reading.masks import read_mask, read_regions

# DICOM's names for radiographs, mammograms, ultrasound and the like, whose values have no unit.
PICTURE_MODALITIES = ("CR", "DX", "IO", "MG", "OP", "OPT", "PX", "RF", "RG", "US", "XA")
_SHOWN_PERCENTILES = (0.5, 99.5)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


Arrays = Mapping[str, np.ndarray]
Store = Callable[[str, Callable[[], Arrays]], Arrays]


class Subject(Memo):
    def __init__(self, case: Case, jobs: int = 1, device: str = "cpu", every_slice: bool = False) -> None:
        """`every_slice` asks for places in full, where a page would do with a sample of the slices."""
        self.case = case
        self.jobs = jobs
        self.device = device
        self.every_slice = every_slice
        self.store: Store | None = None  # set by whoever has a cache
        self.changed = False  # it no longer holds what its files do

    @property
    def image(self) -> Volume | Photo:
        """A photograph where the file is one picture in colour, and a volume otherwise."""
        return self.once(_image)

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
        column = find_concept(concept, list(self.case.image.outlines))
        return read_regions(self.case.image.outlines[column], self.photo).union if column else None

    def stored(self, key: str, find: Callable[[], Arrays]) -> Arrays:
        """For a region that is slow to find, and that a page needs again. `key` names all that it depends on."""
        return self.store(key, find) if self.store else find()

    def only(self, name: str) -> Subject:
        """One of the case's images. All else here reads the first."""
        return self if len(self.case.images) == 1 else self.once(_only, name)

    def as_scan(self, volume: Volume, masks: dict[str, np.ndarray] | None) -> Subject:
        """The same case with a changed scan, for a test of steadiness."""
        return self._changed({_image: volume, _volume: volume, _regions: masks and Regions(masks, volume.geometry)})

    def as_photo(self, pixels: np.ndarray, mask: np.ndarray | None) -> Subject:
        return self._changed({_image: Photo(pixels), _photo: Photo(pixels), _photo_mask: mask})

    def with_border_moved(self, outwards: bool) -> Subject:
        """With each region's outline one pixel further out, or in, within each slice."""
        masks = {name: _moved(inside, outwards) for name, inside in self.regions.items()} if self.regions else None
        return self.as_scan(self.volume, masks)

    def without_spacing(self) -> Subject:
        volume = self.volume
        if volume.spacing is None or volume.intensity is not Intensity.GREY:
            return self
        bare = replace(volume, geometry=Geometry.from_spacing(None))
        return self.as_scan(bare, dict(self.regions.items()) if self.regions else None)

    def _changed(self, contents: dict[Any, Any]) -> Subject:
        changed = Subject(self.case, self.jobs, self.device)
        changed._kept.update({(work,): content for work, content in contents.items()})
        changed.changed = True
        return changed


def knows_outline(case: Case, concept: str) -> bool:
    """A blank outline is unknown, unless the concept is absent."""
    absent = case.concepts.get(find_concept(concept, list(case.concepts)) or "") is False
    return absent or find_concept(concept, list(case.image.outlines)) is not None


def _only(subject: Subject, name: str) -> Subject:
    return Subject(subject.case.only(name), subject.jobs, subject.device, subject.every_slice)


def _image(subject: Subject) -> Volume | Photo:
    return read_image(subject.case.image, subject.jobs)


def _volume(subject: Subject) -> Volume:
    return subject.image if isinstance(subject.image, Volume) else read_volume(subject.case.image, subject.jobs)


def _photo(subject: Subject) -> Photo:
    image = subject.image
    if isinstance(image, Photo):
        return image
    if _is_grey_picture(subject):
        return Photo(np.dstack([image.voxels[0]] * 3), image.acquisition, image.notes, image.patient_key)
    if len(image.voxels) == 1 and image.acquisition.get("modality") in PICTURE_MODALITIES:
        darkest, brightest = np.percentile(image.voxels, _SHOWN_PERCENTILES)
        grey = np.interp(image.voxels[0], (darkest, brightest), (0, 255)).round().astype(np.uint8)
        return Photo(np.dstack([grey] * 3), image.acquisition, image.notes, image.patient_key)
    return read_photo(subject.case.image)


def _is_grey_picture(subject: Subject) -> bool:
    image = subject.image
    return isinstance(image, Volume) and len(image.voxels) == 1 and image.voxels.dtype == np.uint8


def _regions(subject: Subject) -> Regions | None:
    return read_mask(subject.case.image, subject.volume)


def _photo_mask(subject: Subject) -> np.ndarray | None:
    if _is_grey_picture(subject) or (
        subject.image.acquisition.get("modality") in PICTURE_MODALITIES and isinstance(subject.image, Volume)
    ):
        return subject.regions.union[0] if subject.regions else None
    regions = read_mask(subject.case.image, subject.photo)
    return regions.union if regions else None


def _moved(inside: np.ndarray, outwards: bool) -> np.ndarray:
    move = cv2.dilate if outwards else cv2.erode
    moved = inside.copy()
    for number in np.flatnonzero(inside.any(axis=(1, 2))):
        moved[number] = move(inside[number].astype(np.uint8), _CROSS)
    # A region of a pixel or two has no border to spare.
    return moved if moved.any() else inside
