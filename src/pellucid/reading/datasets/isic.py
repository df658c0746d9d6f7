"""HAM10000, the ISIC challenges of 2017 to 2020, and downloads from the ISIC archive.

All name their images ISIC_0000000.jpg, and differ in the tables that go with them.
"""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.core.classes import joined
from pellucid.core.errors import InputError
from pellucid.core.numbers import small_number
from pellucid.reading.cells import Cells, has_header, read_cells
from pellucid.reading.naming import SPLIT_WORDS, words_of
from pellucid.reading.paths import PathFinder, files_below
from pellucid.reading.sheets import with_chosen_columns
from pellucid.settings.reading import ReadOptions

_MARKER = re.compile(r"HAM10000_|ISIC[-_]?20(17|18|19|20)_", re.IGNORECASE)
_IMAGE = re.compile(r"(ISIC_[0-9]+(?:_downsampled)?)\.(jpe?g|dcm)", re.IGNORECASE)
_MASK = re.compile(r"(ISIC_[0-9]+)_segmentation\.png", re.IGNORECASE)
_TABLE = re.compile(r"HAM10000_metadata(\.csv|\.tab)?|(ISIC.*|metadata|train|test)\.csv|ISIC.*\.tab", re.IGNORECASE)
_LISTS_CASES = re.compile("GroundTruth|metadata", re.IGNORECASE)
_ID_COLUMNS = ("image_id", "image", "image_name", "isic_id")
_READ_COLUMNS = (
    *_ID_COLUMNS,
    "patient_id",
    "lesion_id",
    "dx",
    "benign_malignant",
    "diagnosis_1",
    "seborrheic_keratosis",
)
_DIAGNOSES = {
    "mel": "melanoma",
    "nv": "nevus",
    "bcc": "basal cell carcinoma",
    "akiec": "actinic keratosis",
    "ak": "actinic keratosis",
    "bkl": "benign keratosis",
    "df": "dermatofibroma",
    "vasc": "vascular lesion",
    "scc": "squamous cell carcinoma",
    "unk": "other",
    "melanoma": "melanoma",
    "seborrheic_keratosis": "seborrheic keratosis",
}

Record = dict[str, str]


def read_isic(folder: Path, options: ReadOptions) -> Cohort | None:
    names = os.listdir(folder)  # noqa: PTH208 - there may be 100,000, and only their names matter
    is_download = "metadata.csv" in names and any(map(_IMAGE.match, names))
    is_from_kaggle = "train.csv" in names and any((folder / "train").glob("ISIC_*.dcm"))
    if not (any(map(_MARKER.match, names)) or is_download or is_from_kaggle):
        return None
    root = folder.absolute()
    files = files_below(root)
    # Where a photograph comes both ways, its JPEG is the quicker to read.
    files.sort(key=lambda path: path.suffix.lower() != ".dcm")
    images = {match[1]: path for path in files if (match := _IMAGE.fullmatch(path.name))}
    masks = {match[1]: path for path in files if (match := _MASK.fullmatch(path.name))}
    tables = [path for path in files if _TABLE.fullmatch(path.name)]
    records, splits = _records(tables, root)
    splits |= {name: split for name, path in images.items() if (split := _split(path.parent.relative_to(root)))}
    listed = sorted(records.keys() | images.keys())
    cases = tuple(
        Case.of_file(
            id=name,
            path=images.get(name, root / f"{name}.jpg"),
            label=_label(records[name]),
            patient=records[name].get("patient_id") or records[name].get("lesion_id") or None,
            mask=masks.get(name),
            split=splits.get(name, Split.TRAIN),
            columns={key: value for key, value in records[name].items() if key not in _ID_COLUMNS},
        )
        for name in listed
    )
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    cells = Cells(header, list(enumerate(([records[name].get(key, "") for key in header] for name in listed), start=2)))
    cohort = Cohort(cases, sheets=tuple(tables))
    chosen = with_chosen_columns(cohort, cells, options.columns, folder, PathFinder(root))
    # A listed image that is absent stays in, to be reported; one that no table lists has no class.
    rows = [row for row, case in enumerate(chosen.cases) if case.label]
    rows = rows or [row for row, name in enumerate(listed) if name in images]
    kept = chosen.take(rows)
    if len({case.split for case in kept.cases}) == 1:  # one part of a challenge is all the user's to divide
        kept = replace(kept, cases=tuple(replace(case, split=None) for case in kept.cases))
    if unlisted := len(images.keys() - {listed[row] for row in rows}):
        return replace(kept, notes=(f"Left out {unlisted} images that have no diagnosis.",))
    return kept


def _records(tables: list[Path], root: Path) -> tuple[dict[str, Record], dict[str, Split]]:
    """What all the tables say of each image, and the split that a table's name gives its images."""
    records: dict[str, Record] = defaultdict(dict)
    splits = {}
    for table in tables:
        if not _LISTS_CASES.search(table.name) and not has_header(table, _is_header):
            continue  # such as 2020's pairs of duplicates
        split = _split(table.relative_to(root))
        cells = read_cells(table, _is_header, "Use ISIC's own table.").respelt(_READ_COLUMNS)
        _check_ticks(table, cells)
        for record in cells.records():
            name = next(record[column] for column in _ID_COLUMNS if column in record)
            records[name].update(record)
            if split:
                splits[name] = split
    return records, splits


def _is_header(row: list[str]) -> bool:
    return not set(map(joined, row)).isdisjoint(map(joined, _ID_COLUMNS))


def _check_ticks(table: Path, cells: Cells) -> None:
    """A tick that is not understood would leave its lesion out or, in 2017, make it a nevus."""
    for position, name in enumerate(cells.header):
        for line, row in cells.rows if name.lower() in _DIAGNOSES else ():
            if row[position] and small_number(row[position]) not in (0, 1):
                raise InputError(f"{table}, row {line}: '{name}' is '{row[position]}'. Use ISIC's own table.")


def _label(record: dict[str, str]) -> str | None:
    if "dx" in record:
        return _DIAGNOSES.get(record["dx"].lower(), record["dx"])
    for column in ("benign_malignant", "diagnosis_1"):
        if record.get(column):
            return record[column].lower()
    ticked = [column for column, value in record.items() if column.lower() in _DIAGNOSES and small_number(value)]
    if ticked:
        return _DIAGNOSES[ticked[0].lower()]
    return "nevus" if "seborrheic_keratosis" in record else None  # 2017 has no column for its third class


def _split(path: Path) -> Split | None:
    return next((SPLIT_WORDS[word] for word in reversed(words_of(str(path))) if word in SPLIT_WORDS), None)
