"""The two files, from headers that are first mended where hospitals' own break the standard."""

import io
import re
import warnings
from collections.abc import Sequence

from pydicom import Dataset

from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.geometry import Geometry
from pellucid.writing.dicom.codes import SCHEME
from pellucid.writing.dicom.report import report_of
from pellucid.writing.dicom.segmentation import segmentation_of
from pellucid.writing.overlays import Overlay

_DATE = "(1[89]|2[0-9])[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])"
# These must be present, and are left empty where they are absent or have another form.
_MAY_BE_EMPTY = {
    **dict.fromkeys(["PatientID", "PatientName", "AccessionNumber", "StudyID", "ReferringPhysicianName"], ".*"),
    "PatientSex": "[MFO]",
    "PatientBirthDate": _DATE,
    "StudyDate": _DATE,
    "StudyTime": r"([01][0-9]|2[0-3])([0-5][0-9]){0,2}(\.[0-9]{1,6})?",
}


def dicom_files(
    explanation: Explanation, text: str, overlays: Sequence[Overlay], geometry: Geometry, headers: Sequence[Dataset]
) -> tuple[bytes | None, bytes]:
    """The segmentation, where anything is drawn, and the report. `headers` has one for each acquired slice."""
    warnings.filterwarnings("ignore", "The string .* is unlikely to represent the intended person name", UserWarning)
    images = list({id(header): header for header in headers}.values())
    for image in images:
        _mend(image, images[0], geometry)
    try:
        segmentation = segmentation_of(explanation, overlays, geometry, images) if overlays else None
        report = report_of(explanation, text, overlays, segmentation, geometry, images)
        return None if segmentation is None else _saved(segmentation), _saved(report)
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        raise InputError(
            f"Its DICOM headers break the standard, so no file can join their study ({error}). Use --kind nifti."
        ) from error


def _mend(image: Dataset, first: Dataset, geometry: Geometry) -> None:
    for keyword, form in _MAY_BE_EMPTY.items():
        if keyword not in image or not re.fullmatch(form, str(image.get(keyword) or "")):
            setattr(image, keyword, "")
    if "ImageOrientationPatient" in image:
        # The reader has found them equal, but for their rounding.
        image.ImageOrientationPatient = first.ImageOrientationPatient
        image.PixelSpacing = first.get("PixelSpacing") or first.get("ImagerPixelSpacing")
        if not image.get("SliceThickness") and geometry.file:
            image.SliceThickness = f"{(geometry.file.affines[0][:3, 0] ** 2).sum() ** 0.5:.6g}"


def _saved(dataset: Dataset) -> bytes:
    scheme = Dataset()
    scheme.CodingSchemeDesignator = SCHEME
    scheme.CodingSchemeName = "Pellucid's own terms"
    dataset.CodingSchemeIdentificationSequence = [scheme]
    dataset.SpecificCharacterSet = "ISO_IR 192"
    dataset.save_as(buffer := io.BytesIO())
    return buffer.getvalue()
