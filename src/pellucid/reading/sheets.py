"""Label sheets."""

import re
from collections.abc import Mapping
from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.core.classes import folded
from pellucid.core.errors import InputError, UsageError
from pellucid.reading.cells import read_cells
from pellucid.reading.naming import default_ids
from pellucid.reading.options import parse_spacing
from pellucid.reading.paths import PathFinder

COLUMNS = ("path", "label", "id", "patient", "split", "mask", "series", "spacing")
_CONCEPT = "concept:"
_CONCEPT_WORDS = {
    **dict.fromkeys(["1", "yes", "y", "true", "present"], True),
    **dict.fromkeys(["0", "no", "n", "false", "absent"], False),
    **dict.fromkeys(["", "?", "na", "n/a", "#n/a", "nan", "null", "unknown"], None),
}
_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["validation", "valid", "val"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing"], Split.TEST),
}
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
_MOST_PROBLEMS_SHOWN = 50


def read_sheet(path: Path, columns: Mapping[str, str]) -> Cohort:
    """`columns` maps Pellucid's column names to the sheet's own."""
    for name in columns:
        if _column_name(name) not in COLUMNS and not _column_name(name).startswith(_CONCEPT):
            raise UsageError(f"--column: '{name}' is not one of {', '.join(COLUMNS)} or concept:NAME.")
    renamed = {_column_name(theirs): _column_name(ours) for ours, theirs in columns.items()}
    path_column = next((theirs for theirs, ours in renamed.items() if ours == "path"), "path")
    cells = read_cells(
        path,
        lambda row: path_column in map(_column_name, row),
        f"It needs a column '{path_column}'; if yours has another name, give --column path=NAME.",
    )
    header = _header([_column_name(cell) for cell in cells.header], renamed, path)
    records = [(line, dict(zip(header, row, strict=True))) for line, row in cells.rows]
    if not records:
        raise InputError(f"{path}: it has a header and no cases. Add a row for each image.")
    finder, has_split = PathFinder(path.parent), any(record.get("split") for _, record in records)
    names = default_ids([record["path"] for _, record in records])
    cases, problems = [], []
    for (line, record), name in zip(records, names, strict=True):
        try:
            cases.append(_case(record, name, finder, has_split))
        except (InputError, UsageError) as error:
            problems.append(f"{path}, row {line}: {error}")
    if problems:
        hidden = len(problems) - _MOST_PROBLEMS_SHOWN
        raise InputError("\n".join(problems[:_MOST_PROBLEMS_SHOWN] + [f"And {hidden} more."] * (hidden > 0)))
    concepts = tuple(name.removeprefix(_CONCEPT) for name in header if name.startswith(_CONCEPT))
    return Cohort(tuple(cases), concepts=concepts, sheets=(path,))


def _column_name(cell: str) -> str:
    return re.sub(r"^concept\s*:\s*", _CONCEPT, folded(cell))


def _header(found: list[str], renamed: dict[str, str], path: Path) -> list[str]:
    for theirs in renamed.keys() - set(found):
        raise InputError(f"{path}: it has no column '{theirs}'. Its columns are: {', '.join(found)}.")
    # A column that the user has replaced keeps its values under another name.
    header = [renamed.get(name, f"sheet's {name}" if name in renamed.values() else name) for name in found]
    for name in header:
        if name == _CONCEPT:
            raise InputError(f"{path}: a column is called 'concept:'. Put the concept's name after the colon.")
        if (name in COLUMNS or name.startswith(_CONCEPT)) and header.count(name) > 1:
            raise InputError(f"{path}: two columns are called '{name}'. Rename or remove one.")
    return header


def _case(record: dict[str, str], default_id: str, finder: PathFinder, has_split: bool) -> Case:
    if not record["path"]:
        raise InputError("the path is blank. Fill it in, or delete the row.")
    for column in COLUMNS:
        value = record.get(column, "")
        if _SPREADSHEET_ERROR.fullmatch(value):
            raise InputError(f"the {column} is the spreadsheet error {value}. Correct the formula.")
        if "\n" in value or "\0" in value:
            raise InputError(f"the {column} runs over several lines or is not text. Look for a stray quote.")
    split = _SPLIT_WORDS.get(folded(record.get("split", "")))
    if has_split and split is None:
        raise InputError(f"the split is '{record['split']}'. Write train, validation or test.")
    concepts = {
        column.removeprefix(_CONCEPT): _concept_value(column, text)
        for column, text in record.items()
        if column.startswith(_CONCEPT)
    }
    return Case(
        id=record.get("id") or default_id,
        path=finder.find(record["path"]),
        label=_whole_number(record.get("label", "")) or None,
        patient=folded(_whole_number(record.get("patient", ""))) or None,
        split=split,
        mask=finder.find(record["mask"]) if record.get("mask") else None,
        concepts={name: value for name, value in concepts.items() if value is not None},
        columns={
            column: text
            for column, text in record.items()
            if column and column not in COLUMNS and not column.startswith(_CONCEPT)
        },
        spacing=parse_spacing(record["spacing"]) if record.get("spacing") else None,
        series=_whole_number(record.get("series", "")) or None,
    )


def _whole_number(text: str) -> str:
    """Spreadsheets write 1 as 1.0 or 1,00 in some rows and not in others."""
    return re.sub(r"^([0-9]+)[.,]0{1,2}$", r"\1", text)


def _concept_value(column: str, text: str) -> bool | None:
    word = folded(_whole_number(text))
    if word not in _CONCEPT_WORDS:
        raise InputError(f"'{column}' is '{text}'. Write 1 or 0, or leave it blank for unknown.")
    return _CONCEPT_WORDS[word]
