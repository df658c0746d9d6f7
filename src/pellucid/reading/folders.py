"""Folders with no sheet: many images, or one subfolder a class."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from pellucid.core.cases import Case, Cohort
from pellucid.core.classes import folded
from pellucid.core.errors import InputError
from pellucid.reading.naming import default_ids, words_of
from pellucid.reading.paths import DICOM_ENDINGS, IMAGE_ENDINGS, bare_name, ends_with, entries, subfolders_of
from pellucid.reading.scan_folders import holds_dicom_series, images_in

_COMPANIONS = (".raw", ".zraw", "thumbs.db", "desktop.ini")
_SPLIT = "train|training|test|testing|val|valid|validation"
_IMAGES = "images?|imgs?|scans|volumes|photos|data|jpe?g|png|tfrecords"
_MASKS = "masks?|labels?|segs?|segmentations?|annotations?|gt|groundtruth"
_AFFIX = f"({_SPLIT}|{_IMAGES}|{_MASKS}|tr|ts|set|[xy])"
_NOT_CLASSES = {
    "masks": re.compile(f"{_AFFIX}*({_MASKS}){_AFFIX}*|(?!no|with|un).+(masks?|segmentations?|groundtruth)"),
    "a split": re.compile(f"{_AFFIX}*({_SPLIT}){_AFFIX}*[0-9]*"),
    "images of any class": re.compile(f"({_IMAGES}){_AFFIX}*[0-9]*"),
}
_MASK_OF = re.compile(r"(.+?)[-_ .](mask|seg|segmentation|gt|label)([-_ ]?[0-9]+)?")
_LIST_THEM = "List the cases in labels.csv, with 'path' and 'label' columns, and 'mask' or 'split' where you have them."


def read_folder(folder: Path, classes: Collection[str], labelled: bool) -> Cohort:
    """Subfolders as classes; failing those, the folder's own images without labels.

    `classes` are those that the user names, which are classes whatever their names suggest.
    """
    members: list[tuple[Path, str | None]] = []
    subfolders = subfolders_of(folder)
    for subfolder in subfolders:
        if any(ends_with(path, DICOM_ENDINGS) for path in entries(subfolder)) and holds_dicom_series(subfolder):
            raise InputError(f"{subfolder}: it holds slices, not cases. Give each scan a folder in its class's.")
        if not classes or folded(subfolder.name) in classes:
            _check_class_folder(subfolder, named=bool(classes), labelled=labelled)
        members += [(path, subfolder.name) for path in images_in(subfolder) + subfolders_of(subfolder)]
    if members and images_in(folder):
        raise InputError(
            f"{folder}: it holds images both in subfolders and beside them. Move each into its class's "
            "folder, list them in labels.csv, or name the files."
        )
    members += [(path, None) for path in images_in(folder)]
    if not members:
        raise InputError(f"{folder}: it holds no labels.csv, class folders or images. See docs/data.md.")
    names = default_ids([path.relative_to(folder).as_posix() for path, _ in members])
    cases = tuple(
        Case.of_file(name, path.absolute(), label=label) for name, (path, label) in zip(names, members, strict=True)
    )
    others = [
        path
        for place in subfolders or [folder]
        for path in entries(place)
        if path.is_file() and not ends_with(path, (*IMAGE_ENDINGS, *_COMPANIONS))
    ]
    notes = (f"Passed over {len(others)} file(s) with no image ending.",) if others else ()
    return Cohort(cases, notes=notes)


def _content(folder: Path) -> str | None:
    """What the folder holds, where its name says so."""
    name = "".join(words_of(folder.name))
    return next((content for content, pattern in _NOT_CLASSES.items() if pattern.fullmatch(name)), None)


def _check_class_folder(folder: Path, named: bool, labelled: bool) -> None:
    images = images_in(folder)
    inside = subfolders_of(folder)
    content = _content(folder)
    if content and not named and (images or inside) and (labelled or content == "masks" or inside):
        raise InputError(
            f"{folder}: by its name it holds {content}, and is not a class. {_LIST_THEM} If it is a class, name it "
            "and the others in --classes."
        )
    for member in inside:
        # Numbered ones, such as image1, are cases.
        if not any(map(str.isdigit, member.name)) and (content := _content(member)):
            raise InputError(f"{member}: by its name it holds {content}, and is not one case. {_LIST_THEM}")
    if labelled:
        _refuse_masks_among(images)


def _refuse_masks_among(images: Sequence[Path]) -> None:
    names = {bare_name(path).casefold(): path for path in images}
    for name, path in names.items():
        if (match := _MASK_OF.fullmatch(name)) and match[1] in names:
            raise InputError(f"{path}: by its name it is the mask of {names[match[1]].name}, not a case. {_LIST_THEM}")
