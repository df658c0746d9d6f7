"""What the headers say of each frame."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom

from pellucid.core.errors import InputError
from pellucid.reading.paths import DICOM_ENDINGS, IMAGE_ENDINGS, ends_with
from pellucid.reading.refusals import check_pixels, check_shape, decoding

_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7"
_PREAMBLE_BYTES = 132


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


@dataclass(frozen=True, eq=False)
class Frame:
    path: Path
    index: int  # within its file
    series: Series
    position: np.ndarray | None
    orientation: np.ndarray | None  # the direction along a row, then down a column
    pixel_spacing: np.ndarray | None
    thickness: float | None
    rescale: tuple[float, float] | None
    padding: int | None
    inverted: bool


def is_dicom(path: Path) -> bool:
    """By its marker or, since old files lack one, by its ending or its first tag."""
    if ends_with(path, IMAGE_ENDINGS):
        return ends_with(path, DICOM_ENDINGS)
    with decoding(path, "a file"), path.open("rb") as file:
        start = file.read(_PREAMBLE_BYTES)
    return start[128:] == b"DICM" or start[:2] == b"\x08\x00"


def read_frames(path: Path) -> list[Frame]:
    """No frames for what is not an image: a DICOMDIR, a structure set, a dose grid, a report."""
    with decoding(path, "DICOM"):
        header = pydicom.dcmread(path, stop_before_pixels=True, force=True)
        kind = pydicom.uid.UID(header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID") or "")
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
            if kind.startswith(_SECONDARY_CAPTURE):
                return []
            raise InputError(f"{path}: its {count} frames have no positions. Export it as a series of slices.")
        series = _series(header, kind)
        return [_frame(path, index, header, series) for index in range(count)]


def _series(header: pydicom.Dataset, kind: str) -> Series:
    def text(keyword: str) -> str:
        return str(header.get(keyword) or "").strip()

    return Series(
        uid=text("SeriesInstanceUID"),
        number=text("SeriesNumber"),
        description=text("SeriesDescription"),
        kernel=text("ConvolutionKernel"),
        modality=text("Modality"),
        scanner=f"{text('Manufacturer')} {text('ManufacturerModelName')}".strip(),
        size=(int(header.Rows), int(header.Columns)),
        is_scout="LOCALIZER" in text("ImageType"),
        is_screenshot=kind.startswith(_SECONDARY_CAPTURE) or header.get("SamplesPerPixel", 1) != 1,
    )


def _frame(path: Path, index: int, header: pydicom.Dataset, series: Series) -> Frame:
    groups = [
        *header.get("PerFrameFunctionalGroupsSequence", [])[index : index + 1],
        *header.get("SharedFunctionalGroupsSequence", []),
    ]

    def numbers(sequence: str, keyword: str, count: int) -> Any:
        holders = [*(item for group in groups for item in group.get(sequence, [])), header]
        value = next((holder.get(keyword) for holder in holders if holder.get(keyword) not in (None, "")), None)
        if value is None:
            return None
        values = np.array(value, dtype=float).reshape(-1)
        if len(values) != count or not np.isfinite(values).all():
            raise InputError(f"{path}: its {keyword} is not valid. Export the series again.")
        return values if count > 1 else float(values[0])

    slope = numbers("PixelValueTransformationSequence", "RescaleSlope", 1)
    intercept = numbers("PixelValueTransformationSequence", "RescaleIntercept", 1)
    if slope == 0:
        raise InputError(f"{path}: its RescaleSlope is 0. Export the series again.")
    padding = header.get("PixelPaddingValue")
    return Frame(
        path=path,
        index=index,
        series=series,
        position=numbers("PlanePositionSequence", "ImagePositionPatient", 3),
        orientation=numbers("PlaneOrientationSequence", "ImageOrientationPatient", 6),
        pixel_spacing=numbers("PixelMeasuresSequence", "PixelSpacing", 2),
        thickness=numbers("PixelMeasuresSequence", "SliceThickness", 1),
        rescale=None if slope is None and intercept is None else (slope or 1.0, intercept or 0.0),
        padding=padding if isinstance(padding, int) else None,
        inverted=header.get("PhotometricInterpretation") == "MONOCHROME1",
    )
