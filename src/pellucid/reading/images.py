"""The one way in for a case's image, whatever its format."""

import stat
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pellucid.core.cases import ImageFile
from pellucid.core.errors import FailureKind, InputError, MissingFileError, failing_as
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.reading import itk, pictures
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.geometry import Grid, standardise
from pellucid.reading.nifti import read_nifti
from pellucid.reading.paths import (
    DICOM_ENDINGS,
    IMAGE_ENDINGS,
    ITK_ENDINGS,
    NIFTI_ENDINGS,
    PICTURE_ENDINGS,
    ends_with,
    files_below,
    nifti_pair,
)
from pellucid.reading.refusals import check_shape, decoding
from pellucid.reading.units import decide_intensity
from pellucid.reading.voxels import AIR_FLOOR, SliceStack

# People round a spacing to two or three digits when they write it down.
_SPACING_TOLERANCE = 0.02


def require_file(path: Path) -> bool:
    """Refuse what is missing or empty, and say whether it is a file rather than a folder."""
    try:
        status = path.stat()
    except OSError, ValueError:
        raise MissingFileError(f"{path}: no such file or folder. Correct the path.") from None
    if stat.S_ISREG(status.st_mode) and status.st_size == 0:
        raise InputError(f"{path}: the file is empty. Copy it again.")
    return stat.S_ISREG(status.st_mode)


@failing_as(FailureKind.IMAGE)
def source_files(path: Path) -> list[Path]:
    """Every file whose content the image depends on."""
    require_file(path)
    if path.is_dir():
        return files_below(path)
    if pair := nifti_pair(path):
        return [part for part in pair if part.exists()]
    with decoding(path, "an image"):
        return [path, *itk.data_files(path)] if ends_with(path, (".mhd", ".nhdr")) else [path]


def may_be_dicom(path: Path) -> bool:
    """By its name alone, so that pydicom, which costs a share of a second, is imported only where it is needed."""
    return ends_with(path, DICOM_ENDINGS) or not (ends_with(path, IMAGE_ENDINGS) or nifti_pair(path)) or path.is_dir()


def read_grid(path: Path, series: str | None = None, jobs: int = 1) -> Grid:
    if require_file(path):
        if ends_with(path, NIFTI_ENDINGS) or nifti_pair(path):
            return read_nifti(path)
        if ends_with(path, ITK_ENDINGS):
            return itk.read_itk(path)
        if ends_with(path, PICTURE_ENDINGS):
            return pictures.read_picture_grid(path)
        if ends_with(path, (".npy",)):
            return _read_array(path)
    is_zip = path.is_file() and ends_with(path, (".zip",))
    if is_zip or any(map(is_dicom, source_files(path))):
        from pellucid.reading.dicom.volume import read_dicom, read_zipped_dicom

        return (read_zipped_dicom if is_zip else read_dicom)(path, series, jobs)
    if path.is_dir() and pictures.slice_files(path):
        return pictures.read_slice_folder(path)
    if ends_with(path, (".tar", ".tgz", ".gz", ".7z", ".rar", ".bz2", ".xz")):
        raise InputError(f"{path}: it is an archive. Unpack it, and give the scan inside.")
    raise InputError(
        f"{path}: it is not an image that Pellucid reads. Give DICOM, NIfTI, NRRD, MetaImage, .npy or pictures."
    )


def _read_array(path: Path) -> Grid:
    with decoding(path, "a NumPy array"):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
        check_shape(path, array.shape)
        if array.ndim not in (2, 3):
            raise InputError(f"{path}: its shape is {array.shape}. Save it as (slice, row, column).")
        array = array.reshape(-1, *array.shape[-2:])
        stack = SliceStack(array.shape)
        for pixels in array:
            stack.add(np.asarray(pixels)[None], path)
        return Grid(stack.voxels)


@failing_as(FailureKind.IMAGE)
def read_volume(file: ImageFile, jobs: int = 1) -> Volume:
    return _volume(read_grid(file.path, file.series, jobs), file)


def _volume(grid: Grid, file: ImageFile) -> Volume:
    voxels, geometry, notes = standardise(grid, file.path)
    if not (file.spacing and file.override_spacing):
        _refuse_two_spacings(grid, file.path)
    intensity, unit_notes = decide_intensity(voxels, grid.stated, file.intensity, file.path)
    if intensity is Intensity.GREY and voxels.dtype != np.uint8:
        if voxels.min() < 0 or voxels.max() > 255:
            raise InputError(f"{file.path}: its values pass 0 to 255, so they are not grey levels. See --intensity.")
        voxels = np.rint(voxels).astype(np.uint8)
    if intensity is Intensity.HOUNSFIELD and voxels.dtype != np.uint8:
        np.maximum(voxels, AIR_FLOOR, out=voxels)  # padding is air
    geometry, spacing_notes = _with_given_spacing(geometry, file, len(voxels))
    notes = (*notes, *unit_notes, *spacing_notes)
    return Volume(voxels, intensity, geometry, grid.acquisition, notes, grid.patient_key)


def _refuse_two_spacings(grid: Grid, path: Path) -> None:
    """Programs differ in which of the two they believe."""
    if grid.listed_spacing is None:
        return
    axes = grid.affines[0][:3, :3]
    along = np.linalg.norm(axes, axis=0)
    across = 1 / np.linalg.norm(np.linalg.inv(axes), axis=1)  # which differs under a gantry tilt
    agrees = np.isclose([along, across], grid.listed_spacing, rtol=_SPACING_TOLERANCE, atol=0).any(axis=0)
    if not (agrees | np.equal(grid.voxels.shape, 1)).all():
        raise InputError(
            f"{path}: its header gives two spacings: {_written(along.tolist())} mm by its sform, and "
            f"{_written(grid.listed_spacing)} mm by its pixdim. Correct the header, or give the true one with "
            "--spacing and --override-spacing."
        )


def _with_given_spacing(geometry: Geometry, file: ImageFile, depth: int) -> tuple[Geometry, tuple[str, ...]]:
    given = file.spacing
    own = geometry.spacing
    if given is None:
        return geometry, ()
    if own is None:
        return geometry.with_spacing(given), ()
    if file.override_spacing:
        return geometry.with_spacing(given), (f"The given spacing replaces the file's own, {_written(own)} mm.",)
    first = 1 if depth == 1 else 0  # a lone slice has no step to the next
    if not np.allclose(given[first:], own[first:], rtol=_SPACING_TOLERANCE, atol=0):
        raise InputError(
            f"{file.path}: the given spacing is {_written(given)} mm and its header's is {_written(own)} mm, between "
            "slices, rows and columns. Leave the spacing out, or add --override-spacing if the header is wrong."
        )
    return geometry, ()


def _written(spacing: Sequence[float]) -> str:
    return "x".join(f"{step:g}" for step in spacing)


@failing_as(FailureKind.IMAGE)
def read_photo(file: ImageFile) -> Photo:
    if require_file(file.path) and ends_with(file.path, PICTURE_ENDINGS):
        return pictures.read_picture_photo(file.path)
    photo = _dicom_photo(file.path)
    if photo is None:
        raise InputError(f"{file.path}: it is not a photograph. Give PNG, JPEG, BMP, TIFF, WebP, HEIC or colour DICOM.")
    return photo


@failing_as(FailureKind.IMAGE)
def read_image(file: ImageFile, jobs: int = 1) -> Volume | Photo:
    """A photograph where the file is one picture in colour, and a volume otherwise."""
    if require_file(file.path) and ends_with(file.path, PICTURE_ENDINGS):
        picture = pictures.read_picture(file.path)
        return picture if isinstance(picture, Photo) else _volume(picture, file)
    return _dicom_photo(file.path) or read_volume(file, jobs)


def _dicom_photo(path: Path) -> Photo | None:
    if not may_be_dicom(path) or not path.is_file():
        return None
    from pellucid.reading.dicom.photo import read_dicom_photo

    return read_dicom_photo(path)
