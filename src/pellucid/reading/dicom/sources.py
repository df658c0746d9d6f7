"""The headers of the DICOM images that a scan was read from."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import pydicom

from pellucid.core.errors import InputError
from pellucid.core.geometry import Geometry
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.images import source_files
from pellucid.reading.paths import ends_with
from pellucid.reading.refusals import decoding


def source_headers(path: Path, geometry: Geometry) -> list[pydicom.Dataset]:
    """One for each acquired slice. The frames of one image share theirs."""
    sources = geometry.acquired
    if not geometry.sources:
        raise InputError(f"{path}: it is not DICOM, so there is no study to write into. Use --kind nifti.")
    identified = all(source.uid and source.series_uid and source.study_uid for source in sources)
    if not (identified and geometry.frame_of_reference and geometry.has_orientation):
        raise InputError(
            f"{path}: its images lack a UID, a frame of reference or a position, so no DICOM can refer to them. "
            "Export the series again with those kept, or use --kind nifti."
        )
    if len({(source.uid, source.frame) for source in sources}) < len(sources):
        raise InputError(f"{path}: some of its images share one UID, so no DICOM can refer to them. Use --kind nifti.")
    with decoding(path, "DICOM"):
        by_uid = {header.get("SOPInstanceUID"): header for header in _headers(path)}
        return [by_uid[source.uid] for source in sources]


def _headers(path: Path) -> Iterator[pydicom.Dataset]:
    if path.is_file() and ends_with(path, (".zip",)):
        with ZipFile(path) as archive:
            for name in (name for name in archive.namelist() if not name.endswith("/")):
                with archive.open(name) as file:
                    if file.read(132)[128:] == b"DICM":
                        file.seek(0)
                        yield pydicom.dcmread(file, stop_before_pixels=True)
    else:
        yield from (
            pydicom.dcmread(file, stop_before_pixels=True, force=True) for file in filter(is_dicom, source_files(path))
        )
