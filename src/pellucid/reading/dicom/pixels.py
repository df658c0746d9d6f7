"""A DICOM file's pixels, and what they stand for."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import ExplicitVRBigEndian, ExplicitVRLittleEndian, ImplicitVRLittleEndian

from pellucid.core.errors import InputError
from pellucid.reading.dicom.frames import Frame
from pellucid.reading.refusals import check_room, decoding
from pellucid.reading.voxels import AIR_FLOOR, SliceStack

_UNDECODED_SYNTAXES = {f"1.2.840.10008.1.2.4.{number}" for number in (52, 53, 54, 55, 56)}
_JPEG_EXTENDED = "1.2.840.10008.1.2.4.51"


def open_pixels(path: Path) -> pydicom.FileDataset:
    """The whole file, ready for `pixel_array`."""
    file = pydicom.dcmread(path, force=True)
    implicit, little_endian = file.original_encoding
    found = ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian if little_endian else ExplicitVRBigEndian
    syntax = file.file_meta.setdefault("TransferSyntaxUID", found).value
    if syntax in _UNDECODED_SYNTAXES or (syntax == _JPEG_EXTENDED and file.BitsStored > 8):
        raise InputError(f"{path}: its lossy compression, {syntax.name}, is not supported. Export it uncompressed.")
    if not syntax.is_compressed:  # the codecs shrink a blank image by any ratio
        count = int(file.get("NumberOfFrames") or 1) * file.Rows * file.Columns
        check_room(path, count * file.BitsAllocated // 8, len(file.PixelData), compressed=False)
    return file


def read_voxels(frames: list[Frame], is_ct: bool) -> np.ndarray:
    """Real values with dense as bright, and padding as air in CT and as the darkest value in anything else."""
    stack = SliceStack((len(frames), *frames[0].series.size))
    paddings: dict[int, np.ndarray] = {}
    low, high = np.inf, -np.inf
    for at, (frame, values, padded) in enumerate(_decoded(frames, is_ct)):
        if is_ct:
            values = np.maximum(values if padded is None else np.where(padded, AIR_FLOOR, values), AIR_FLOOR)
        elif (real := values if padded is None else values[~padded]).size:
            low, high = min(low, real.min().item()), max(high, real.max().item())
        if padded is not None and not is_ct:
            paddings[at] = padded
        stack.add(values[None], frame.path)
    voxels = stack.voxels
    if low > high:
        return voxels
    inverted = frames[0].inverted and frames[0].series.modality != "CT"
    for at, padded in paddings.items():
        voxels[at][padded & ((voxels[at] < low) | (voxels[at] > high))] = high if inverted else low
    return voxels.max() - voxels + voxels.min() if inverted else voxels


def _decoded(frames: list[Frame], is_ct: bool) -> Iterator[tuple[Frame, np.ndarray, np.ndarray | None]]:
    """Each frame with its real values, and where it is padded."""
    path = None
    for frame in frames:
        with decoding(frame.path, "DICOM"):
            if frame.path != path:
                path, file = frame.path, open_pixels(frame.path)
                pixels = file.pixel_array.reshape(-1, file.Rows, file.Columns)
            stored, ends = pixels[frame.index], _padding_range(file, pixels.dtype)
            values = _real_values(stored, file, frame.rescale)
            if is_ct and ends is not None and ends[0] == ends[1]:
                # Some writers name a value that real tissue has too.
                is_tissue = -1000 < _real_values(ends, file, frame.rescale)[0] < 3000
                ends = None if is_tissue and not (frame.inverted and ends[0] == stored.max()) else ends
        yield frame, values, None if ends is None else (stored >= ends[0]) & (stored <= ends[1])


def _real_values(stored: np.ndarray, file: pydicom.Dataset, rescale: tuple[float, float] | None) -> np.ndarray:
    if file.get("ModalityLUTSequence"):
        return pydicom.pixels.apply_modality_lut(stored, file)
    return stored if rescale is None else stored * rescale[0] + rescale[1]


def _padding_range(file: pydicom.Dataset, dtype: np.dtype) -> np.ndarray | None:
    """The lowest and highest stored values that mean "outside the image", by PS3.3 C.7.5.1.1.2."""
    value, limit = file.get("PixelPaddingValue"), file.get("PixelPaddingRangeLimit")
    if not isinstance(value, int):
        return None
    # Writers disagree on the sign, so both take the pixels' own type.
    return np.sort(np.array([value, limit if isinstance(limit, int) else value]).astype(dtype))
