"""HAM10000, the ISIC challenges of 2017 to 2020, and downloads from the ISIC archive.

All name their images ISIC_0000000.jpg, and differ in the tables that go with them.
"""

import re
from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.reading.cells import read_cells
from pellucid.reading.options import ReadOptions
from pellucid.reading.paths import entries, files_below

_MARKER = re.compile(r"HAM10000_|ISIC[-_]?20(17|18|19|20)_", re.IGNORECASE)
_IMAGE = re.compile(r"(ISIC_[0-9]+(?:_downsampled)?)\.jpe?g", re.IGNORECASE)
_MASK = re.compile(r"(ISIC_[0-9]+)_segmentation\.png", re.IGNORECASE)
_TABLE = re.compile(r"HAM10000_metadata(\.csv|\.tab)?|(ISIC.*|metadata)\.csv", re.IGNORECASE)
_ID_COLUMNS = ("image_id", "image", "image_name", "isic_id")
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
_SPLIT_WORDS = {"training": Split.TRAIN, "validation": Split.VALIDATION, "test": Split.TEST}


def read_isic(folder: Path, options: ReadOptions) -> Cohort | None:
    names = [path.name for path in entries(folder)]
    if not any(map(_MARKER.match, names)) and not ("metadata.csv" in names and any(map(_IMAGE.match, names))):
        return None
    files = files_below(folder)
    images = {match[1]: path.absolute() for path in files if (match := _IMAGE.fullmatch(path.name))}
    masks = {match[1]: path.absolute() for path in files if (match := _MASK.fullmatch(path.name))}
    records = _records([path for path in files if _TABLE.fullmatch(path.name)])
    labels = {name: label for name, record in records.items() if (label := _label(record))}
    splits = {name: _split(path.relative_to(folder.absolute())) for name, path in images.items()}
    # A listed image that is absent stays in, to be reported; one that no table lists has no class.
    listed = sorted(labels or images)
    has_split = len({splits.get(name) for name in listed} - {None}) > 1
    cases = tuple(
        Case(
            id=name,
            path=images.get(name, folder.absolute() / f"{name}.jpg"),
            label=labels.get(name),
            patient=records.get(name, {}).get("patient_id") or records.get(name, {}).get("lesion_id") or None,
            split=(splits.get(name) or Split.TRAIN) if has_split else None,
            mask=masks.get(name),
            columns={key: value for key, value in records.get(name, {}).items() if key not in _ID_COLUMNS},
        )
        for name in listed
    )
    unlisted = len(images.keys() - set(listed))
    return Cohort(cases, notes=(f"Left out {unlisted} images that have no diagnosis.",) * (unlisted > 0))


def _records(tables: list[Path]) -> dict[str, dict[str, str]]:
    records: dict[str, dict[str, str]] = {}
    for table in tables:
        cells = read_cells(table, lambda row: any(name in row for name in _ID_COLUMNS), "Use ISIC's own table.")
        for record in cells.records():
            name = next(record[column] for column in _ID_COLUMNS if column in record)
            records.setdefault(name, {}).update(record)
    return records


def _label(record: dict[str, str]) -> str | None:
    if "dx" in record:
        return _DIAGNOSES.get(record["dx"].lower(), record["dx"])
    for column in ("benign_malignant", "diagnosis_1"):
        if record.get(column):
            return record[column].lower()
    ticked = [column for column, value in record.items() if column.lower() in _DIAGNOSES and value in ("1", "1.0")]
    if ticked:
        return _DIAGNOSES[ticked[0].lower()]
    return "nevus" if "seborrheic_keratosis" in record else None  # 2017 has no column for its third class


def _split(path: Path) -> Split | None:
    return next((split for word, split in _SPLIT_WORDS.items() if word in str(path.parent).lower()), None)
