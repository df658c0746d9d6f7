"""The one way in for a case's image, whatever its format."""

import os
from pathlib import Path

import numpy as np

from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.reading import itk, pictures
from pellucid.reading.geometry import Grid, standardise, straighten
from pellucid.reading.paths import ITK_ENDINGS, NIFTI_ENDINGS, PICTURE_ENDINGS, ends_with, files_below
from pellucid.reading.refusals import check_shape, decoding
from pellucid.reading.voxels import AIR_FLOOR, SliceStack, infer_intensity


def require_file(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it accepts names that are too long
        raise InputError(f"{path}: no such file or folder. Correct the path.")
    if path.is_file() and path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty. Copy it again.")


def source_files(path: Path) -> list[Path]:
    """Every file whose content the image depends on."""
    require_file(path)
    if path.is_dir():
        return files_below(path)
    with decoding(path, "an image"):
        return [path, itk.data_file(path)] if ends_with(path, (".mhd", ".nhdr")) else [path]


def read_grid(path: Path, series: str | None = None) -> Grid:
    require_file(path)
    if path.is_file():
        if ends_with(path, NIFTI_ENDINGS):
            # Imported late, as below: each library costs a share of a second that most runs do not need.
            from pellucid.reading.nifti import read_nifti

            return standardise(read_nifti(path), path)
        if ends_with(path, ITK_ENDINGS):
            return standardise(itk.read_itk(path), path)
        if ends_with(path, PICTURE_ENDINGS):
            return pictures.read_picture_grid(path)
        if ends_with(path, (".npy",)):
            return _read_array(path)
    from pellucid.reading.dicom.frames import is_dicom
    from pellucid.reading.dicom.volume import read_dicom

    if any(map(is_dicom, source_files(path))):
        return standardise(read_dicom(path, series), path)
    if path.is_dir() and pictures.slice_files(path):
        return pictures.read_slice_folder(path)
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


def read_volume(case: Case) -> Volume:
    grid = straighten(read_grid(case.path, case.series), case.path)
    voxels, notes = grid.voxels, grid.notes
    intensity = case.intensity or grid.intensity or infer_intensity(voxels)
    if intensity is Intensity.GREY and voxels.dtype != np.uint8:
        if voxels.min() < 0 or voxels.max() > 255:
            raise InputError(f"{case.path}: its values pass 0 to 255, so they are not grey levels. See --intensity.")
        voxels = np.rint(voxels).astype(np.uint8)
    if intensity is Intensity.HOUNSFIELD and voxels.dtype != np.uint8:
        np.maximum(voxels, AIR_FLOOR, out=voxels)  # padding is air
    if case.spacing and grid.spacing and not np.allclose(case.spacing, grid.spacing, rtol=0.01):
        notes = (*notes, f"The given spacing replaces the file's own, {grid.spacing} mm.")
    return Volume(voxels, intensity, case.spacing or grid.spacing, grid.affine, grid.acquisition, notes)


def read_photo(case: Case) -> Photo:
    require_file(case.path)
    if case.path.is_dir() or not ends_with(case.path, PICTURE_ENDINGS):
        raise InputError(f"{case.path}: it is not a photograph. Give PNG, JPEG, BMP, TIFF or WebP.")
    return pictures.read_picture_photo(case.path)


def read_image(case: Case) -> Volume | Photo:
    """A photograph where the file is one picture in colour, and a volume otherwise."""
    require_file(case.path)
    if case.path.is_file() and ends_with(case.path, PICTURE_ENDINGS):
        with pictures.open_picture(case.path) as picture:
            if pictures.page_count(picture) == 1 and picture.mode != "L":
                pixels = pictures.upright_pixels(picture)
                if pictures.is_coloured(pixels):
                    return Photo(pixels)
    return read_volume(case)
