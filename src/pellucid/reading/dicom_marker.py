"""Whether a file is DICOM, told without pydicom, which is slow to load."""

from pathlib import Path

from pellucid.reading.paths import DICOM_ENDINGS, IMAGE_ENDINGS, ends_with
from pellucid.reading.refusals import decoding

_PREAMBLE_BYTES = 132


def is_dicom(path: Path) -> bool:
    """By its marker or, since old files lack one, by its ending or its first tag in either byte order."""
    if ends_with(path, IMAGE_ENDINGS):
        return ends_with(path, DICOM_ENDINGS)
    with decoding(path, "a file"), path.open("rb") as file:
        start = file.read(_PREAMBLE_BYTES)
    return start[128:] == b"DICM" or start[:2] == b"\x08\x00" or (start[:2] == b"\x00\x08" and start[4:6].isalpha())
