"""Cases and cohorts: where the images are, and what is known about them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pellucid.core.codes import Codes
from pellucid.core.concepts import ConceptScale, ConceptValue
from pellucid.core.errors import InputError
from pellucid.core.geometry import Spacing
from pellucid.core.images import Intensity


class Split(StrEnum):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


ONLY_IMAGE = "image"
"""The name of an image that the user has not named."""


class Point(NamedTuple):
    """A place in a lung nodule, in LPS millimetres. It stands for the mask that is drawn from it."""

    x: float
    y: float
    z: float

    def __str__(self) -> str:
        return ",".join(f"{value + 0:g}" for value in self)


@dataclass(frozen=True)
class ImageFile:
    """One image of a case, not yet read, with its regions and with what the user said of reading it."""

    path: Path
    mask: Path | Point | None = None
    outlines: Mapping[str, Path] = field(default_factory=dict)  # masks of where concepts lie
    spacing: Spacing | None = None
    override_spacing: bool = False  # the header's spacing is wrong
    series: str | None = None  # chooses among several DICOM series
    intensity: Intensity | None = None  # where the values do not show it
    roi: str | None = None  # the label or name, in the mask, of this case's lesion
    rois: tuple[tuple[str, str], ...] = ()  # parts of the mask to measure apart: each one's label or name, and ours

    @property
    def reading(self) -> tuple[object, ...]:
        """All that decides what its files are read as."""
        return self.spacing, self.override_spacing, self.series, self.intensity, self.roi, self.rois

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, self.mask, *self.outlines.values()) if isinstance(path, Path)]


class Truth(NamedTuple):
    """A case's number, or its time to an event or to its last visit."""

    value: float
    words: str
    event: bool = True


def of_image(image: str, text: str) -> str:
    """A name or a sentence that says which of a case's images it is about."""
    return text if image == ONLY_IMAGE else f"{image}: {text}"


@dataclass(frozen=True)
class Case:
    """What one decision is about: its images, by name, and what is known of it."""

    id: str
    images: Mapping[str, ImageFile]
    label: str | None = None
    patient: str | None = None
    split: Split | None = None
    concepts: Mapping[str, ConceptValue] = field(default_factory=dict)  # an unknown concept has no entry
    columns: Mapping[str, str] = field(default_factory=dict)  # the sheet's other columns
    truth: Truth | None = None  # where it is set, `label` names the stratum that it falls in

    @classmethod
    def of_file(cls, id: str, path: Path, **details: Any) -> Case:
        """A case of one image. `details` are any other fields, of the case or of its image."""
        return cls(id, {ONLY_IMAGE: ImageFile(path)}).changed(**details)

    @property
    def image(self) -> ImageFile:
        """The first, which stands for the case in messages and in checks of identity."""
        return next(iter(self.images.values()))

    @property
    def path(self) -> Path:
        return self.image.path

    @property
    def mask(self) -> Path | Point | None:
        return self.image.mask

    @property
    def label_in_words(self) -> str | None:
        return self.truth.words if self.truth else self.label

    def only(self, name: str) -> Case:
        """As a case of that image alone, which is what a source reads."""
        return self if len(self.images) == 1 else replace(self, images={name: self.images[name]})

    def changed(self, **changes: Any) -> Case:
        """With other values for some of its own fields, or for some of every image's."""
        of_images = {name: changes.pop(name) for name in changes.keys() & _IMAGE_FIELDS}
        images = {name: replace(image, **of_images) for name, image in self.images.items()}
        return replace(self, images=images, **changes)


_IMAGE_FIELDS = {entry.name for entry in fields(ImageFile)}


@dataclass(frozen=True)
class Failure:
    """A case that could not be used, and why."""

    id: str
    reason: str  # in full, with paths, so never for a page
    for_page: str = ""  # the case and the kind of failure

    @classmethod
    def of(cls, case: Case, error: InputError) -> Failure:
        named_after_file = all(part in str(case.path) for part in case.id.split("-roi-")[0].split("/"))
        name = "A case" if named_after_file else f"The case {case.id}"
        return cls(case.id, str(error), f"{name} failed: {error.kind}.")


@dataclass(frozen=True)
class Cohort:
    """Cases with their class and concept names. Of two ordered classes, the second is the positive one."""

    cases: tuple[Case, ...]
    classes: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    sheets: tuple[Path, ...] = ()  # that it was read from
    paper_concepts: tuple[str, ...] = ()  # those that the concept paper uses, where it leaves some out
    scales: Mapping[str, ConceptScale] = field(default_factory=dict)  # a concept with no entry is yes or no
    codes: Codes = field(default_factory=Codes)
    image_names: tuple[str, ...] = (ONLY_IMAGE,)  # in the sheet's order. A case may lack some

    def __len__(self) -> int:
        return len(self.cases)

    def take(self, rows: Iterable[int]) -> Cohort:
        return replace(self, cases=tuple(self.cases[row] for row in rows))

    def where(self, *splits: Split | None) -> Cohort:
        return replace(self, cases=tuple(case for case in self.cases if case.split in splits))

    def rows_with(self, image: str) -> np.ndarray:
        return np.flatnonzero([image in case.images for case in self.cases])

    def only(self, image: str) -> Cohort:
        """The cases that have this image, with it alone. Concept labels describe the first image."""
        cases = tuple(case.only(image) for case in self.cases if image in case.images)
        concepts = self.concepts if image == self.image_names[0] else ()
        return replace(self, cases=cases, concepts=concepts, image_names=(image,))

    def image_by_image(self) -> Cohort:
        """With each image as a case of its own."""
        cases = (
            replace(case, id=case.id if name == ONLY_IMAGE else f"{case.id}-{name}", images={ONLY_IMAGE: image})
            for case in self.cases
            for name, image in case.images.items()
        )
        return replace(self, cases=tuple(cases), image_names=(ONLY_IMAGE,))

    def scale(self, concept: str) -> ConceptScale:
        return self.scales.get(concept, ConceptScale())

    def for_preset(self, preset: str) -> Cohort:
        return replace(self, concepts=self.paper_concepts) if preset == "paper" and self.paper_concepts else self

    @property
    def files(self) -> list[Path]:
        """What an output must never replace."""
        images = (image for case in self.cases for image in case.images.values())
        return [*self.sheets, *(path for image in images for path in image.files)]

    @property
    def further_columns(self) -> list[str]:
        """Those of the sheet that have no role of their own."""
        return sorted({column for case in self.cases for column in case.columns})

    @property
    def targets(self) -> np.ndarray:
        """Each case's position in `classes`."""
        position: dict[str | None, int] = {name: index for index, name in enumerate(self.classes)}
        return np.array([position[case.label] for case in self.cases], dtype=np.int64)

    @property
    def groups(self) -> np.ndarray:
        """One number a patient; a case with no patient stands alone."""
        numbers: dict[str | int, int] = {}
        keys = (case.patient or row for row, case in enumerate(self.cases))
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
