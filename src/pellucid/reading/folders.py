"""Folders with no sheet: one scan, many images, or one subfolder a class."""

from pathlib import Path

from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError
from pellucid.reading import pictures
from pellucid.reading.naming import default_ids
from pellucid.reading.paths import DICOM_ENDINGS, IMAGE_ENDINGS, ends_with, entries

_SPLIT_FOLDERS = {"train", "test", "val", "valid", "validation"}
_FILES_PROBED = 8
_COMPANIONS = (".raw", ".zraw", "thumbs.db", "desktop.ini")


def _holds_dicom_series(folder: Path) -> bool:
    """Whether the DICOM files directly inside are slices, rather than one case each."""
    from pellucid.reading.dicom.frames import is_dicom, read_frames

    seen: set[object] = set()
    for path in entries(folder):
        if path.is_file() and is_dicom(path):
            try:
                series = {frame.series for frame in read_frames(path)}
            except InputError:
                continue  # reported when the case is read
            if series & seen:
                return True
            seen |= series
    return False


def _holds_slices(folder: Path) -> bool:
    files = pictures.slice_files(folder)
    if len(files) < 2 or pictures.slice_numbers(files) is None:
        return False
    sizes = set()
    for path in files[:_FILES_PROBED]:
        try:
            with pictures.open_picture(path) as picture:
                if pictures.page_count(picture) > 1 or pictures.is_coloured(pictures.upright_pixels(picture)):
                    return False
                sizes.add(picture.size)
        except InputError:
            continue  # reported when the case is read
    return len(sizes) == 1


def is_one_scan(folder: Path) -> bool:
    """DICOM slices in it or in its subfolders, or numbered grey pictures of one size."""
    inside = entries(folder)
    if any(path.name.upper() == "DICOMDIR" for path in inside) or _holds_slices(folder):
        return True
    subfolders = [path for path in inside if path.is_dir()]
    return any(map(_holds_dicom_series, [folder, *subfolders])) or (
        len(subfolders) == 1 and not images_in(folder) and _holds_dicom_series_below(subfolders[0])
    )


def _holds_dicom_series_below(folder: Path) -> bool:
    subfolders = [path for path in entries(folder) if path.is_dir()]
    return _holds_dicom_series(folder) or any(map(_holds_dicom_series_below, subfolders))


def images_in(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.is_file() and ends_with(path, IMAGE_ENDINGS)]


def read_folder(folder: Path) -> Cohort:
    """Subfolders as classes; failing those, the folder's own images without labels."""
    labelled: list[tuple[Path, str | None]] = []
    subfolders = [path for path in entries(folder) if path.is_dir()]
    if subfolders and {path.name.lower() for path in subfolders} <= _SPLIT_FOLDERS:
        raise InputError(f"{folder}: its subfolders are splits, not classes. Give one, or a sheet with 'split'.")
    for subfolder in subfolders:
        if any(ends_with(path, DICOM_ENDINGS) for path in entries(subfolder)) and _holds_dicom_series(subfolder):
            raise InputError(f"{subfolder}: it holds slices, not cases. Give each scan a folder in its class's.")
        members = images_in(subfolder) + [path for path in entries(subfolder) if path.is_dir()]
        labelled += [(path, subfolder.name) for path in members]
    if labelled and images_in(folder):
        raise InputError(
            f"{folder}: it holds images both in subfolders and beside them. Move each into its class's "
            "folder, list them in labels.csv, or name the files."
        )
    labelled += [(path, None) for path in images_in(folder)]
    if not labelled:
        raise InputError(f"{folder}: it holds no labels.csv, class folders or images. See docs/data.md.")
    names = default_ids([path.relative_to(folder).as_posix() for path, _ in labelled])
    cases = tuple(Case(name, path.absolute(), label) for name, (path, label) in zip(names, labelled, strict=True))
    others = [
        path
        for place in subfolders or [folder]
        for path in entries(place)
        if path.is_file() and not ends_with(path, (*IMAGE_ENDINGS, *_COMPANIONS))
    ]
    notes = [f"Passed over {len(others)} file(s) with no image ending, such as {others[0].name}."] if others else []
    return Cohort(cases, notes=tuple(notes))
