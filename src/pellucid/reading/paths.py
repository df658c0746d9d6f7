"""File names as people type them, and the kinds of file that they name."""

import os
import re
import unicodedata
from pathlib import Path

PICTURE_ENDINGS = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif")
NIFTI_ENDINGS = (".nii.gz", ".nii", ".hdr.gz", ".hdr")
ITK_ENDINGS = (".nrrd", ".nhdr", ".mha", ".mhd")
DICOM_ENDINGS = (".dcm", ".dicom", ".ima")
SHEET_ENDINGS = (".csv", ".tsv", ".txt", ".tab", ".xlsx", ".xlsm", ".xls")
IMAGE_ENDINGS = (*NIFTI_ENDINGS, *ITK_ENDINGS, *PICTURE_ENDINGS, *DICOM_ENDINGS, ".npy")


def ends_with(path: Path, endings: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(endings)


def nifti_pair(path: Path) -> tuple[Path, Path] | None:
    """The header and the voxels, given either file of a NIfTI or Analyze pair."""
    named = re.fullmatch(r"(.*)\.(hdr|img)(\.gz)?", path.name, re.IGNORECASE)
    if named is None:
        return None
    is_header = named[2].lower() == "hdr"
    other = "img" if is_header else "hdr"
    names = [path.with_name(f"{named[1]}.{ending}") for ending in (other, other.upper(), f"{other}.gz")]
    found = next((name for name in names if name.exists()), None)
    if is_header:
        return path, found or names[0]
    return (found, path) if found else None  # DICOM files are called .img too


def bare_name(path: Path) -> str:
    """The name less its image endings; other dots, as in a UID, stay."""
    name = path.name or path.resolve().name
    ending = next((ending for ending in IMAGE_ENDINGS if name.lower().endswith(ending)), "")
    return name[: len(name) - len(ending)] or name


def natural_key(name: str) -> list[str | int]:
    """Sorts 2 before 10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]


def _visible(name: str) -> bool:
    return not name.startswith(".") and name != "__MACOSX"


def entries(folder: Path) -> list[Path]:
    """A folder's visible files and subfolders, in natural order."""
    return _in_order(folder, os.listdir(folder))  # noqa: PTH208 - names sort faster than paths


def subfolders_of(folder: Path) -> list[Path]:
    with os.scandir(folder) as listing:  # which knows the folders without asking after each of many files
        return _in_order(folder, [entry.name for entry in listing if entry.is_dir()])


def _in_order(folder: Path, names: list[str]) -> list[Path]:
    return [folder / name for name in sorted(filter(_visible, names), key=lambda name: (natural_key(name), name))]


def files_below(folder: Path) -> list[Path]:
    found = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = filter(_visible, subfolders)
        found += [Path(parent, name) for name in names if _visible(name)]
    return sorted(found, key=lambda path: (natural_key(str(path)), path))


class PathFinder:
    """Finds the file that a sheet means, whatever its slashes, letter case or way of composing accents."""

    def __init__(self, base: Path) -> None:
        self._base = base.absolute()
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, typed: str) -> Path:
        """The one file that matches; failing that, the path as typed, for the reader to refuse."""
        path = self._base / typed.replace("\\", "/")
        if os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it accepts names that are too long
            return path
        found = Path(path.anchor)
        for part in path.parts[1:]:
            exact = os.path.exists(found / part)  # noqa: PTH110
            matches = [found / part] if exact else self._listing(found).get(_loose(part), [])
            if len(matches) != 1:
                return path
            found = matches[0]
        return found

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            for path in folder.iterdir() if folder.is_dir() and os.access(folder, os.R_OK) else ():
                self._listings[folder].setdefault(_loose(path.name), []).append(path)
        return self._listings[folder]


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
