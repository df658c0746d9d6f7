"""A DICOM file or folder as one grid of real values."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom

from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.reading.dicom.choice import choose_series
from pellucid.reading.dicom.frames import Frame, is_dicom, read_frames
from pellucid.reading.dicom.layout import lay_out
from pellucid.reading.geometry import Grid
from pellucid.reading.paths import files_below
from pellucid.reading.refusals import check_room, check_shape, decoding
from pellucid.reading.voxels import AIR_FLOOR, SliceStack

_UNDECODED_SYNTAXES = {f"1.2.840.10008.1.2.4.{number}" for number in (52, 53, 54, 55, 56)}
_JPEG_EXTENDED = "1.2.840.10008.1.2.4.51"


def read_dicom(source: Path, wanted: str | None) -> Grid:
    files = files_below(source) if source.is_dir() else [source]
    frames = [frame for path in files if is_dicom(path) for frame in read_frames(path)]
    _refuse_stray_slices(files, {frame.path for frame in frames})
    layout = lay_out(choose_series(frames, wanted, source), source)
    series = layout.frames[0].series
    shape = (len(layout.frames), *series.size)
    check_shape(source, shape)
    rescaled = [frame.rescale is not None for frame in layout.frames]
    if any(rescaled) and not all(rescaled):
        unscaled = layout.frames[rescaled.index(False)].path
        raise InputError(f"{unscaled}: it lacks the rescale values that other slices have. Export it again.")
    hounsfield = series.modality == "CT" and all(rescaled)
    stack = SliceStack(shape)
    for frame, stored in _decoded(layout.frames):
        stack.add(_real_values(stored, frame, hounsfield)[None], frame.path)
    voxels = stack.voxels
    if layout.frames[0].inverted and series.modality != "CT":
        voxels = voxels.max() - voxels + voxels.min()  # dense is bright, as in every other scan
    if layout.sampled_at is not None:
        check_shape(source, (len(layout.sampled_at), *series.size))
        voxels = _resampled(voxels, layout.sampled_at, source)
    intensity = Intensity.HOUNSFIELD if hounsfield else None
    if series.modality in ("MR", "PT", "NM"):
        intensity = Intensity.ARBITRARY
    acquisition = {"modality": series.modality, "scanner": series.scanner, "kernel": series.kernel}
    acquisition = {name: value for name, value in acquisition.items() if value}
    return Grid(voxels, layout.affine, intensity=intensity, acquisition=acquisition, notes=layout.notes)


def _refuse_stray_slices(files: list[Path], slices: set[Path]) -> None:
    """A slice that has lost even its marker is known by its name. At an end of the scan it would leave no gap."""

    def pattern(path: Path) -> Path:
        return path.parent / re.sub("[0-9]+", "0", path.name)

    patterns = set(map(pattern, slices))
    for path in files:
        if path not in slices and pattern(path) in patterns and not is_dicom(path):
            raise InputError(f"{path}: it is named like a slice, and is not DICOM. Copy it again, or remove it.")


def _decoded(frames: list[Frame]) -> Iterator[tuple[Frame, np.ndarray]]:
    path, pixels = None, np.empty(0)
    for frame in frames:
        if frame.path != path:
            path, pixels = frame.path, _pixels(frame.path)
        yield frame, pixels[frame.index]


def _pixels(path: Path) -> np.ndarray:
    with decoding(path, "DICOM"):
        file = pydicom.dcmread(path, force=True)
        syntax = file.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian).value
        if syntax in _UNDECODED_SYNTAXES or (syntax == _JPEG_EXTENDED and file.BitsStored > 8):
            raise InputError(f"{path}: its lossy compression, {syntax.name}, is not supported. Export it uncompressed.")
        if file.get("SamplesPerPixel", 1) != 1 or file.get("PhotometricInterpretation") == "PALETTE COLOR":
            raise InputError(f"{path}: it is a colour DICOM image. Export it as PNG.")
        count = int(file.get("NumberOfFrames") or 1) * file.Rows * file.Columns
        check_room(path, count * file.BitsAllocated // 8, len(file.PixelData), syntax.is_compressed)
        return file.pixel_array.reshape(-1, file.Rows, file.Columns)


def _real_values(stored: np.ndarray, frame: Frame, hounsfield: bool) -> np.ndarray:
    if frame.rescale is None:
        return stored
    values = stored * frame.rescale[0] + frame.rescale[1]
    if hounsfield and frame.padding is not None:
        padding = np.array(frame.padding).astype(stored.dtype)  # writers disagree on its sign
        # Some writers name a stored value that real tissue has too.
        if not -1000 < padding * frame.rescale[0] + frame.rescale[1] < 3000:
            values[stored == padding] = AIR_FLOOR
    return np.maximum(values, AIR_FLOOR) if hounsfield else values


def _resampled(voxels: np.ndarray, sampled_at: np.ndarray, source: Path) -> np.ndarray:
    stack = SliceStack((len(sampled_at), *voxels.shape[1:]))
    for place in sampled_at:
        below = min(int(place), len(voxels) - 2)
        blend = voxels[below] * (below + 1 - place) + voxels[below + 1] * (place - below)
        stack.add((blend if voxels.dtype.kind == "f" else np.rint(blend).astype(voxels.dtype))[None], source)
    return stack.voxels
