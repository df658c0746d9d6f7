"""Masks that are DICOM objects of their own, and the check that they outline this scan."""

from collections.abc import Iterator
from pathlib import Path

import pydicom

from pellucid.core.errors import InputError
from pellucid.core.geometry import Geometry
from pellucid.core.images import Photo, Volume
from pellucid.reading.dicom.frames import kind_of
from pellucid.reading.dicom.pixels import open_pixels
from pellucid.reading.dicom.segmentation import read_segments
from pellucid.reading.dicom.structures import read_structures
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.images import source_files
from pellucid.reading.parts import Part
from pellucid.reading.refusals import decoding

_STRUCTURE_SET = pydicom.uid.RTStructureSetStorage
_LABEL_MAP_SEGMENTATION = "1.2.840.10008.5.1.4.1.1.66.7"
_KINDS = (_STRUCTURE_SET, pydicom.uid.SegmentationStorage, _LABEL_MAP_SEGMENTATION)


def read_outlines(source: Path, image: Volume | Photo) -> list[Part] | None:
    """The parts of an RTSTRUCT or a SEG, or of the one in a folder. None for anything else."""
    kinds = {path: _kind(path) for path in source_files(source) if is_dicom(path)}
    found = [path for path, kind in kinds.items() if kind in _KINDS]
    if not found:
        return None
    if len(found) > 1:
        names = ", ".join(path.name for path in found[:5])
        raise InputError(f"{source}: it holds {len(found)} structure sets or segmentations: {names}. Name the one.")
    (path,) = found
    if isinstance(image, Photo) or not image.geometry.has_orientation:
        raise InputError(
            f"{path}: its outlines are in the patient's coordinates, which the image lacks. Give the DICOM series "
            "that they were drawn on."
        )
    with decoding(path, "DICOM"):
        is_structure_set = kinds[path] == _STRUCTURE_SET
        file = pydicom.dcmread(path, force=True) if is_structure_set else open_pixels(path)
        _refuse_other_scan(file, image.geometry, path)
        parts = (read_structures if is_structure_set else read_segments)(file, image, path)
    if not parts:
        raise InputError(f"{path}: it outlines no region. Draw the region again, or remove the case.")
    return parts


def _kind(path: Path) -> str:
    with decoding(path, "DICOM"):
        return kind_of(pydicom.dcmread(path, force=True, stop_before_pixels=True, specific_tags=["SOPClassUID"]))


def _refuse_other_scan(file: pydicom.Dataset, geometry: Geometry, path: Path) -> None:
    """By whichever UIDs both have. A scan that was converted from DICOM has none, and is judged by place alone."""
    frames = [*_items(file, "ReferencedFrameOfReferenceSequence")]
    series = [
        *_items(file, "ReferencedSeriesSequence"),
        *(
            item
            for frame in frames
            for item in _items(frame, "RTReferencedStudySequence", "RTReferencedSeriesSequence")
        ),
    ]
    images = [
        image
        for item in series
        for name in ("ReferencedInstanceSequence", "ContourImageSequence")
        for image in _items(item, name)
    ]
    images = images or [
        *_items(file, "ROIContourSequence", "ContourSequence", "ContourImageSequence"),
        *_items(file, "PerFrameFunctionalGroupsSequence", "DerivationImageSequence", "SourceImageSequence"),
    ]
    their_frames = {item.get("ReferencedFrameOfReferenceUID") for item in _items(file, "StructureSetROISequence")}
    their_frames |= {item.get("FrameOfReferenceUID") for item in (file, *frames)}
    comparisons = (
        ("frame of reference", their_frames, {geometry.frame_of_reference}),
        ("series", {item.get("SeriesInstanceUID") for item in series}, {at.series_uid for at in geometry.sources}),
        ("images", {item.get("ReferencedSOPInstanceUID") for item in images}, {at.uid for at in geometry.sources}),
    )
    for what, theirs, ours in comparisons:
        theirs = set(filter(None, theirs))
        ours = set(filter(None, ours))
        if theirs and ours and not theirs & ours:
            raise InputError(
                f"{path}: it outlines another scan: it refers to the {what} {min(theirs)}, and this scan has "
                f"{min(ours)}. Give the scan that it was drawn on, or export it as a label map on this one."
            )


def _items(holder: pydicom.Dataset, sequence: str, *nested: str) -> Iterator[pydicom.Dataset]:
    for item in holder.get(sequence) or []:
        yield from _items(item, *nested) if nested else [item]
