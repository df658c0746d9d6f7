"""A DICOM file, folder or zip as one grid of real values."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import pydicom

from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.core.limits import MOST_VOXELS
from pellucid.reading.dicom.choice import choose_series
from pellucid.reading.dicom.frames import SECONDARY_CAPTURE, Frame, kind_of, read_frames
from pellucid.reading.dicom.layout import lay_out
from pellucid.reading.dicom.pixels import read_voxels
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.geometry import Grid
from pellucid.reading.paths import files_below
from pellucid.reading.refusals import check_shape, decoding
from pellucid.reading.units import Stated
from pellucid.reading.voxels import SliceStack


def read_zipped_dicom(path: Path, wanted: str | None, jobs: int) -> Grid:
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, path.name)
        with decoding(path, "a zip file"), ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MOST_VOXELS:
                raise InputError(f"{path}: it unpacks to more than one scan can hold. Unzip it, and give one series.")
            archive.extractall(folder)
        if not any(map(is_dicom, files_below(folder))):
            raise InputError(f"{path}: it is a zip file with no DICOM in it. Unzip it, and give the scan inside.")
        try:
            return read_dicom(folder, wanted, jobs)
        except InputError as error:
            raise InputError(str(error).replace(str(folder), str(path))) from error


def read_dicom(source: Path, wanted: str | None, jobs: int) -> Grid:
    files = files_below(source) if source.is_dir() else [source]
    frames = [frame for path in files if is_dicom(path) for frame in read_frames(path)]
    if not frames:
        _refuse_other_kind(next(filter(is_dicom, files)), source)
    _refuse_stray_slices(files, {frame.path for frame in frames})
    layout = lay_out(choose_series(frames, wanted, source), source)
    frames = layout.frames
    first = layout.frames[0]
    series = first.series
    stated = _stated(frames)
    if series.is_colour:
        raise InputError(f"{first.path}: it is a colour picture, and a scan is needed. Give a grey series.")
    check_shape(source, (len(frames), *series.size))
    voxels = read_voxels(frames, series.modality == "CT" and first.rescale is not None and _has_air(stated), jobs)
    sources = [frame.source for frame in frames]
    if layout.sampled_at is not None:
        check_shape(source, (len(layout.sampled_at), *series.size))
        voxels = _resampled(voxels, layout.sampled_at, source)
        sources = [sources[round(place)] for place in layout.sampled_at]
    acquisition = {"modality": series.modality, "scanner": series.scanner, "kernel": series.kernel}
    # A radiograph has lengths and no orientation. Its affine is the one by which viewers save its masks.
    spacing = None
    if layout.affine is not None and first.orientation is None:
        between, down, across = (round(step, 5) for step in np.linalg.norm(layout.affine[:3, :3], axis=0).tolist())
        spacing = (between, down, across)
    return Grid(
        voxels,
        affines=() if layout.affine is None else (layout.affine,),
        spacing=spacing,
        stated=stated,
        acquisition={name: value for name, value in acquisition.items() if value},
        notes=layout.notes,
        patient_key=first.patient_key,
        frame_of_reference=first.frame_of_reference if len({frame.frame_of_reference for frame in frames}) == 1 else "",
        sources=tuple(sources),
        acquired=tuple(frame.source for frame in frames),
    )


def _refuse_other_kind(path: Path, source: Path) -> None:
    kind = kind_of(pydicom.dcmread(path, stop_before_pixels=True, force=True))
    if kind.startswith(SECONDARY_CAPTURE):
        raise InputError(f"{path}: its frames are screen captures, with no positions. Give the original series.")
    raise InputError(f"{source}: it holds no image, but {kind.name}. Give a scan, a picture or a folder of slices.")


def _refuse_stray_slices(files: list[Path], slices: set[Path]) -> None:
    """A slice that has lost even its marker is known by its name. At an end of the scan it would leave no gap."""

    def pattern(path: Path) -> Path:
        return path.parent / re.sub("[0-9]+", "0", path.name)

    patterns = set(map(pattern, slices))
    for path in files:
        if path not in slices and pattern(path) in patterns and not is_dicom(path):
            raise InputError(f"{path}: it is named like a slice, and is not DICOM. Copy it again, or remove it.")


def _stated(frames: list[Frame]) -> Stated | None:
    rescaled = [frame.rescale is not None for frame in frames]
    if any(rescaled) and not all(rescaled):
        unscaled = frames[rescaled.index(False)].path
        raise InputError(f"{unscaled}: it lacks the rescale values that other slices have. Export it again.")
    modality = frames[0].series.modality
    units = frames[0].rescale_type.upper()
    if modality in ("MR", "PT", "NM"):
        return Stated(Intensity.ARBITRARY, f"modality {modality}")
    if modality != "CT" or units == "US":  # "unspecified", which ITK writes whatever the values are
        return None
    if units and units != "HU" and not units.startswith("HOUNSFIELD"):
        return Stated(Intensity.ARBITRARY, f"RescaleType {units}")
    return Stated(Intensity.HOUNSFIELD, "CT") if all(rescaled) else None


def _has_air(stated: Stated | None) -> bool:
    return stated is None or stated.intensity is Intensity.HOUNSFIELD


def _resampled(voxels: np.ndarray, sampled_at: np.ndarray, source: Path) -> np.ndarray:
    stack = SliceStack((len(sampled_at), *voxels.shape[1:]))
    for place in sampled_at:
        below = min(int(place), len(voxels) - 2)
        blend = voxels[below] * (below + 1 - place) + voxels[below + 1] * (place - below)
        stack.add((blend if voxels.dtype.kind == "f" else np.rint(blend).astype(voxels.dtype))[None], source)
    return stack.voxels
