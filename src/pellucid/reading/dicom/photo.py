"""A photograph that was stored as DICOM."""

from pathlib import Path

import numpy as np
import pydicom

from pellucid.core.images import Photo
from pellucid.reading.dicom.frames import read_frames
from pellucid.reading.dicom.pixels import open_pixels
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.refusals import decoding
from pellucid.reading.voxels import colour_bytes


def read_dicom_photo(path: Path) -> Photo | None:
    """None unless the file is one DICOM image in colour."""
    frames = read_frames(path) if is_dicom(path) else []
    if len(frames) != 1 or not frames[0].series.is_colour:
        return None
    with decoding(path, "DICOM"):
        file = open_pixels(path)
        pixels = file.pixel_array
        if pixels.ndim == 2:
            pixels = pydicom.pixels.apply_color_lut(pixels, file)[..., :3]
    pixels = np.ascontiguousarray(pixels if pixels.dtype == np.uint8 else colour_bytes(pixels))
    named = {"modality": frames[0].series.modality, "scanner": frames[0].series.scanner}
    return Photo(pixels, {name: value for name, value in named.items() if value}, patient_key=frames[0].patient_key)
