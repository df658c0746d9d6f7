"""A DICOM file's pixels, and what they stand for."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import pydicom
from pydicom.uid import ExplicitVRBigEndian, ExplicitVRLittleEndian, ImplicitVRLittleEndian

from pellucid.core.errors import InputError
from pellucid.core.threads import through_threads
from pellucid.reading.dicom import lossless_jpeg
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
        if file.get("PhotometricInterpretation") == "YBR_FULL_422" and len(file.PixelData) >= 3 * count:
            file.PhotometricInterpretation = "RGB"  # it was decompressed, and kept its JPEG's label
    if syntax in lossless_jpeg.SYNTAXES and file.SamplesPerPixel == 1:
        file.pixel_array_options(decoding_plugin=lossless_jpeg.PLUGIN)
    return file


def read_voxels(frames: list[Frame], is_ct: bool, jobs: int) -> np.ndarray:
    """Real values with dense as bright, and padding as air in CT and as the darkest value in anything else."""
    stack = SliceStack((len(frames), *frames[0].series.size))
    paddings: dict[int, np.ndarray] = {}
    low = np.inf
    high = -np.inf
    for at, (frame, values, padded) in enumerate(_decoded(frames, is_ct, jobs)):
        if is_ct:
            values = np.maximum(values if padded is None else np.where(padded, AIR_FLOOR, values), AIR_FLOOR)
        elif (real := values if padded is None else values[~padded]).size:
            low = min(low, real.min().item())
            high = max(high, real.max().item())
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


def _decoded(frames: list[Frame], is_ct: bool, jobs: int) -> Iterator[tuple[Frame, np.ndarray, np.ndarray | None]]:
    """Each frame with its real values, and where it is padded."""
    by_file = [list(group) for _, group in groupby(frames, key=lambda frame: frame.path)]
    opened = through_threads(_stored_pixels, [group[0].path for group in by_file], jobs)
    for group, (file, pixels) in zip(by_file, opened, strict=True):
        for frame in group:
            with decoding(frame.path, "DICOM"):
                stored = pixels[frame.index]
                ends = _padding_range(file, pixels.dtype)
                values = _real_values(stored, file, frame.rescale)
                if is_ct and ends is not None and ends[0] == ends[1]:
                    # Some writers name a value that real tissue has too.
                    is_tissue = -1000 < _real_values(ends, file, frame.rescale)[0] < 3000
                    ends = None if is_tissue and not (frame.inverted and ends[0] == stored.max()) else ends
            yield frame, values, None if ends is None else (stored >= ends[0]) & (stored <= ends[1])


def _stored_pixels(path: Path) -> tuple[pydicom.FileDataset, np.ndarray]:
    with decoding(path, "DICOM"):
        file = open_pixels(path)
        return file, file.pixel_array.reshape(-1, file.Rows, file.Columns)


def _real_values(stored: np.ndarray, file: pydicom.Dataset, rescale: tuple[float, float] | None) -> np.ndarray:
    if file.get("ModalityLUTSequence"):
        return pydicom.pixels.apply_modality_lut(stored, file)
    if rescale is None:
        return stored
    slope, intercept = rescale
    if slope == 1 and intercept.is_integer() and abs(intercept) < 2**30 and np.can_cast(stored.dtype, np.int32):
        return np.add(stored, int(intercept), dtype=np.int32)  # as in nearly every CT; floats take thrice as long
    return stored * slope + intercept


def _padding_range(file: pydicom.Dataset, dtype: np.dtype) -> np.ndarray | None:
    """The lowest and highest stored values that mean "outside the image", by PS3.3 C.7.5.1.1.2."""
    value = file.get("PixelPaddingValue")
    limit = file.get("PixelPaddingRangeLimit")
    if not isinstance(value, int):
        return None
    # Writers disagree on the sign, so both take the pixels' own type.
    return np.sort(np.array([value, limit if isinstance(limit, int) else value]).astype(dtype))
