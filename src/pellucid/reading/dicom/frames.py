"""What the headers say of each frame."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from pellucid.core.errors import InputError
from pellucid.core.geometry import SourceImage
from pellucid.reading.refusals import check_pixels, check_shape, decoding

SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7"
_PLACEHOLDER = re.compile(
    r"(anon(ym(ous|i[sz]ed?)?)?|unknown|none|null|na|noid|noname|removed|redacted|deidentified|dummy|test)?"
    r"(patient)?(id)?(0*|x+)"
)


@dataclass(frozen=True)
class Series:
    """What the frames of one scan have in common."""

    uid: str
    number: str
    description: str
    kernel: str
    modality: str
    scanner: str
    size: tuple[int, int]
    is_scout: bool
    is_screenshot: bool
    is_colour: bool
    is_mosaic: bool


@dataclass(frozen=True, eq=False)
class Frame:
    path: Path
    index: int  # within its file
    series: Series
    source: SourceImage
    patient_key: str
    frame_of_reference: str
    phase: tuple[str, ...]  # the tags that may tell one pass over the patient from another
    position: np.ndarray | None
    orientation: np.ndarray | None  # the direction along a row, then down a column
    pixel_spacing: np.ndarray | None
    thickness: float | None
    rescale: tuple[float, float] | None
    rescale_type: str
    inverted: bool


class Tags:
    """One frame's tags: its own functional groups, then the shared ones, then the header's."""

    def __init__(self, header: pydicom.Dataset, index: int, path: Path) -> None:
        own = header.get("PerFrameFunctionalGroupsSequence") or []
        self._groups = [*([own[index]] if index < len(own) else []), *header.get("SharedFunctionalGroupsSequence", [])]
        self._header = header
        self._path = path

    def value(self, keyword: str, sequence: str) -> Any:
        holders = [*(item for group in self._groups for item in group.get(sequence, [])), self._header]
        return next((value for holder in holders if (value := holder.get(keyword)) not in (None, "")), None)

    def text(self, keyword: str, sequence: str = "") -> str:
        value = self.value(keyword, sequence) if sequence else self._header.get(keyword)
        return "" if value is None else str(value).strip()

    def numbers(self, keyword: str, sequence: str, count: int) -> Any:
        value = self.value(keyword, sequence)
        if value is None:
            return None
        values = np.array(value, dtype=float).reshape(-1)
        if len(values) != count or not np.isfinite(values).all():
            raise InputError(f"{self._path}: its {keyword} is not valid. Export the series again.")
        return values if count > 1 else float(values[0])


def kind_of(header: pydicom.Dataset) -> pydicom.uid.UID:
    return pydicom.uid.UID(header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID") or "")


def patient_key(header: pydicom.Dataset) -> str:
    """A hash of the patient's id, which is never kept itself. Blank where the id names nobody."""
    patient = str(header.get("PatientID") or "").strip()
    if _PLACEHOLDER.fullmatch(re.sub(r"[\W_]", "", patient.casefold())):
        return ""
    return hashlib.sha256(patient.encode()).hexdigest()


def read_frames(path: Path) -> list[Frame]:
    """No frames for what is not an image: a DICOMDIR, a structure set, a dose grid, a report."""
    with decoding(path, "DICOM"):
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        kind = kind_of(header)
        if kind and not kind.is_private and "Image Storage" not in kind.name:
            return []
        if "Rows" not in header or "BitsAllocated" not in header:
            if kind and kind.is_private:
                return []
            raise InputError(f"{path}: it is empty, cut off or not a DICOM image. Copy it again, or remove it.")
        count = int(header.get("NumberOfFrames") or 1)
        check_pixels(path, header.Rows, header.Columns)
        check_shape(path, (count, header.Rows, header.Columns))
        if count > 1 and len(header.get("PerFrameFunctionalGroupsSequence", [])) != count:
            if kind.startswith(SECONDARY_CAPTURE):
                return []
            raise InputError(f"{path}: its {count} frames have no positions. Export it as a series of slices.")
        series = _series(header, Tags(header, 0, path), kind)
        return [_frame(path, index, header, series) for index in range(count)]


def _series(header: pydicom.Dataset, tags: Tags, kind: str) -> Series:
    several_samples = header.get("SamplesPerPixel", 1) != 1
    return Series(
        uid=tags.text("SeriesInstanceUID"),
        number=tags.text("SeriesNumber"),
        description=tags.text("SeriesDescription"),
        kernel=tags.text("ConvolutionKernel", "CTReconstructionSequence"),
        modality=tags.text("Modality"),
        scanner=f"{tags.text('Manufacturer')} {tags.text('ManufacturerModelName')}".strip(),
        size=(int(header.Rows), int(header.Columns)),
        is_scout="LOCALIZER" in tags.text("ImageType"),
        is_screenshot=kind.startswith(SECONDARY_CAPTURE) or several_samples,
        is_colour=several_samples or tags.text("PhotometricInterpretation") == "PALETTE COLOR",
        is_mosaic="MOSAIC" in tags.text("ImageType"),
    )


def _frame(path: Path, index: int, header: pydicom.Dataset, series: Series) -> Frame:
    tags = Tags(header, index, path)
    transformation = "PixelValueTransformationSequence"
    slope, intercept = (tags.numbers(keyword, transformation, 1) for keyword in ("RescaleSlope", "RescaleIntercept"))
    if slope == 0:
        raise InputError(f"{path}: its RescaleSlope is 0. Export the series again.")
    position = tags.numbers("ImagePositionPatient", "PlanePositionSequence", 3)
    spacing = tags.numbers("PixelSpacing", "PixelMeasuresSequence", 2)
    if spacing is None:
        spacing = tags.numbers("ImagerPixelSpacing", "FramePixelDataPropertiesSequence", 2)
        spacing = spacing if spacing is not None and spacing.min() > 0 else None
    (table, *_) = header.get("ModalityLUTSequence") or [pydicom.Dataset()]
    number = tags.text("InstanceNumber")
    source = SourceImage(
        uid=tags.text("SOPInstanceUID"),
        instance_number=int(number) if number.isdecimal() else None,
        frame=index + 1 if "PerFrameFunctionalGroupsSequence" in header else None,
        series_uid=series.uid,
        study_uid=tags.text("StudyInstanceUID"),
        position=None if position is None else tuple(position.tolist()),
    )
    phase = (
        tags.text("AcquisitionNumber"),
        tags.text("TemporalPositionIdentifier") + tags.text("TemporalPositionIndex", "FrameContentSequence"),
        tags.text("EchoNumbers") + tags.text("EffectiveEchoTime", "MREchoSequence"),
        tags.text("AcquisitionTime") + tags.text("FrameAcquisitionNumber", "FrameContentSequence"),
    )
    return Frame(
        path=path,
        index=index,
        series=series,
        source=source,
        patient_key=patient_key(header),
        frame_of_reference=tags.text("FrameOfReferenceUID"),
        phase=phase,
        position=position,
        orientation=tags.numbers("ImageOrientationPatient", "PlaneOrientationSequence", 6),
        pixel_spacing=spacing,
        thickness=tags.numbers("SliceThickness", "PixelMeasuresSequence", 1),
        rescale=None if slope is None and intercept is None else (slope or 1.0, intercept or 0.0),
        rescale_type=tags.text("RescaleType", transformation) or str(table.get("ModalityLUTType") or ""),
        inverted=tags.text("PhotometricInterpretation") == "MONOCHROME1",
    )
