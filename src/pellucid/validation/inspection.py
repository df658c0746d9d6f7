"""What reading a case shows, short of its evidence."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Case, Failure
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.reading.masks import read_mask
from pellucid.reading.reduced import read_reduced
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.likeness import (
    LEAST_SIDE_TO_SHRINK,
    pose_free_hash,
    pose_free_photo_hash,
    shrunk,
    texture_bits,
    thumbnail_of,
)

PICTURE = "picture"
"""The kind of one 8-bit image. Whether it has colour, a tint or a spacing does not change that."""


@dataclass(frozen=True)
class Inspection:
    # A hash of the decoded values, which survives lossless saving, flips and quarter turns; or of a JPEG's bytes.
    content: str
    texture: str  # of an 8-bit image, which survives recompression too
    region: str  # a hash of the mask, or nothing
    patient_key: str  # from the file's header, or nothing
    kind: str
    shape: list[int]
    spacing: list[float] | None
    acquisition: dict[str, str]
    notes: tuple[str, ...]
    thumbnail: bytes  # beside the texture; it never reaches a model file
    name: str = ONLY_IMAGE
    others: tuple[Inspection, ...] = ()  # of the case's further images

    @property
    def every(self) -> tuple[Inspection, ...]:
        return self, *self.others


Inspected = Mapping[int, Inspection]
"""By row, for the cases that could be read."""


def inspect_cases(cases: Sequence[Case], runner: Runner) -> list[Inspection | Failure]:
    images = [case.only(name) for case in cases for name in case.images]
    found = iter(list(extract_each(Extractor("inspection", _inspect), images, runner, "Checking cases")))
    return [_joined(dict(zip(case.images, found, strict=False))) for case in cases]


def _joined(found: Mapping[str, Features | Failure]) -> Inspection | Failure:
    inspections = []
    for name, item in found.items():
        if isinstance(item, Failure):
            return item
        inspections.append(Inspection(**item.facts, notes=item.notes, name=name))
    first, *others = inspections
    # Two cases may share one image, such as a baseline, and still be two findings.
    region = " ".join([first.region, *(f"{item.content} {item.region}" for item in others)])
    return replace(first, region=region, others=tuple(others))


def readable(results: Sequence[Inspection | Failure]) -> Inspected:
    return {row: result for row, result in enumerate(results) if isinstance(result, Inspection)}


def _inspect(subject: Subject) -> Features:
    case = subject.case
    if case.mask is None and (known := _jpeg_facts(case.path)):
        return Features({}, (), {**known, "region": "", "patient_key": "", "acquisition": {}})
    image = subject.image
    facts = {
        **(_photo_facts(image) if isinstance(image, Photo) else _scan_facts(image)),
        "region": _region_hash(subject),
        "patient_key": image.patient_key,
        "acquisition": dict(image.acquisition),
    }
    return Features({}, image.notes, facts)


def _jpeg_facts(path: Path) -> dict[str, object] | None:
    """Its texture knows every copy that a hash of its full pixels would. A picture with none is read in full."""
    if (reduced := read_reduced(path, LEAST_SIDE_TO_SHRINK)) is None:
        return None
    facts = _picture_facts(reduced.pixels, reduced.full_shape)
    return {**facts, "content": hashlib.sha256(reduced.content).hexdigest()} if facts["texture"] else None


def _photo_facts(photo: Photo) -> dict[str, object]:
    return {**_picture_facts(photo.pixels, photo.pixels.shape[:2]), "content": pose_free_photo_hash(photo.pixels)}


def _picture_facts(pixels: np.ndarray, shape: tuple[int, ...]) -> dict[str, object]:
    small = shrunk(pixels)
    return {
        "texture": texture_bits(small),
        "thumbnail": thumbnail_of(small),
        "kind": PICTURE,
        "shape": [1, *shape],
        "spacing": None,
    }


def _scan_facts(volume: Volume) -> dict[str, object]:
    voxels = volume.voxels
    texture = ""
    thumbnail = b""
    if voxels.dtype == np.uint8:
        middle = voxels[(len(voxels) - 1) // 2 : len(voxels) // 2 + 1]
        picture = middle.mean(axis=0, dtype=np.float32)
        texture = texture_bits(picture)
        thumbnail = thumbnail_of(picture)
    return {
        "content": pose_free_hash(voxels),
        "texture": texture,
        "thumbnail": thumbnail,
        "kind": PICTURE if volume.intensity is Intensity.GREY and len(voxels) == 1 else f"{volume.intensity} scan",
        "shape": list(voxels.shape),
        "spacing": volume.spacing and [float(step) for step in volume.spacing],
    }


def _region_hash(subject: Subject) -> str:
    case = subject.case
    image = subject.image
    regions = read_mask(case.image, image) if isinstance(image, Photo) else subject.regions
    if regions is None:
        return ""
    inside = regions.union
    if isinstance(image, Photo):
        return pose_free_hash(inside[None])
    # With the values inside, since two lesions of one scan may mirror each other.
    return f"{pose_free_hash(inside)} {image.voxels[inside].sum(dtype=np.float64):.9g} {case.image.roi or ''}"
