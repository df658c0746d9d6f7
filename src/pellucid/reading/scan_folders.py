"""Whether a folder is one scan or many cases."""

import os
import re
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.reading import pictures
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.naming import words_of
from pellucid.reading.paths import IMAGE_ENDINGS, ends_with, entries, subfolders_of

_FILES_PROBED = 8
_FEWEST_TO_SHOW_AN_ORDER = 5
_COUNTS_CASES = re.compile(
    "(patient|pat|pt|subject|subj|sub|participant|person|case|lesion|nodule|sample|study|xray|ray|cxr|photo)(id|no)?"
)
_COUNTS_SLICES = re.compile(r"slices?|slc|sl|z|frame|section|layer|plane|axial|instance|\d+")


def images_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_file() and ends_with(path, IMAGE_ENDINGS)]


def is_one_scan(folder: Path, has_mask: bool) -> bool:
    """DICOM slices in it or in its subfolders, or pictures that are slices. A mask is given for one scan only."""
    if any(path.name.upper() == "DICOMDIR" for path in entries(folder)) or _holds_slices(folder, has_mask):
        return True
    subfolders = subfolders_of(folder)
    if any(map(holds_dicom_series, [folder, *subfolders])):
        return True
    if images_in(folder) or len(subfolders) > 1:
        return False
    return _holds_dicom_series_below(subfolders[0]) if subfolders else _holds_one_dicom_file(folder)


def holds_dicom_series(folder: Path) -> bool:
    """Whether the DICOM files directly inside are slices, rather than one case each."""
    if not any(path.is_file() and is_dicom(path) for path in entries(folder)):
        return False
    from pellucid.reading.dicom.choice import holds_series  # late, as pydicom is slow to load

    return holds_series(folder)


def _holds_dicom_series_below(folder: Path) -> bool:
    return holds_dicom_series(folder) or any(map(_holds_dicom_series_below, subfolders_of(folder)))


def _holds_one_dicom_file(folder: Path) -> bool:

    return sum(map(is_dicom, entries(folder))) == 1


def _holds_slices(folder: Path, has_mask: bool) -> bool:
    """Numbered grey pictures of one size, whose names or pixels show that the numbers count slices."""
    files = pictures.slice_files(folder)
    if len(files) < 2 or pictures.slice_numbers(files) is None:
        return False
    stem = os.path.commonprefix([path.stem for path in files]).rstrip("0123456789")  # noqa: RUF071 - not of paths
    words = words_of(stem)
    if not has_mask and (_COUNTS_CASES.fullmatch("".join(words[-1:])) or _COUNTS_CASES.fullmatch("".join(words[-2:]))):
        return False
    probed = _grey_pictures(files[:_FILES_PROBED])
    if len({pixels.shape for pixels in probed}) != 1:
        return False
    if has_mask or not words or _COUNTS_SLICES.fullmatch(words[-1]) or _changes_gradually(probed):
        return True
    raise InputError(
        f"{folder}: {files[0].name} to {files[-1].name} may be one scan's slices or {len(files)} cases. For cases, "
        f"name the files, as in {folder / '*'}{files[0].suffix}. For one scan, put the folder in a sheet's 'path' "
        "column, or name its files 1, 2, 3 and so on."
    )


def _grey_pictures(files: list[Path]) -> list[np.ndarray]:
    """Their pixels, or none if any is in colour or has several pages."""
    found = []
    for path in files:
        try:
            with pictures.open_picture(path) as picture:
                if pictures.page_count(picture) > 1 or pictures.is_coloured(pixels := pictures.upright_pixels(picture)):
                    return []
                found.append(np.atleast_3d(pixels)[..., 0])
        except InputError:
            continue  # reported when the case is read
    return found


def _changes_gradually(slices: list[np.ndarray]) -> bool:
    """A slice is more like its neighbour than like one further on. Of separate cases, that holds half the time."""
    if len(slices) < _FEWEST_TO_SHOW_AN_ORDER:
        return False
    near, far = (
        np.array(
            [
                np.abs(first.astype(np.float32) - second).mean()
                for first, second in zip(slices, slices[step:], strict=False)
            ]
        )
        for step in (1, 2)
    )
    return bool(np.mean([near[:-1] < far, near[1:] < far]) > 0.9)
