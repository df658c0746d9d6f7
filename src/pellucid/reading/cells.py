"""A CSV, TSV or workbook as rows of text under a header."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pellucid.core.errors import InputError
from pellucid.reading.paths import ends_with
from pellucid.reading.refusals import MOST_ROWS, decoding

_WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls")
_TITLE_ROWS = 50
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")

HeaderTest = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Cells:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # with the line number that the user sees

    def records(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.header, row, strict=True)) for _, row in self.rows)


def read_cells(path: Path, is_header: HeaderTest, expected: str) -> Cells:
    """The rows below the first one that passes `is_header`; `expected` says what that test looks for."""
    with decoding(path, "a sheet"):
        tables = _worksheets(path) if ends_with(path, _WORKBOOK_ENDINGS) else _text_readings(path)
        headed = [rows for rows in tables if any(is_header(_tidy(row)) for row in _top(rows))]
        if not headed:
            raise InputError(f"{path}: no header row was found. {expected}")
        if len(headed) > 1 and ends_with(path, _WORKBOOK_ENDINGS):
            raise InputError(f"{path}: {len(headed)} of its worksheets list cases. Keep one.")
        return _below_header(max(headed, key=lambda rows: _width(rows, is_header))(), is_header, path)


Rows = Callable[[], Iterable[Sequence[object]]]


def _top(rows: Rows) -> list[Sequence[object]]:
    top: list[Sequence[object]] = []
    # Quoted fields may not parse under the wrong delimiter; the right one reports real faults.
    with suppress(csv.Error):
        top.extend(islice(rows(), _TITLE_ROWS))
    return top


def _width(rows: Rows, is_header: HeaderTest) -> int:
    return next(len(row) for row in _top(rows) if is_header(_tidy(row)))


def _text_readings(path: Path) -> list[Rows]:
    """One reading for each delimiter; the header decides among them."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = list(islice(file, MOST_ROWS + _TITLE_ROWS + 1))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as 'CSV UTF-8' or as xlsx.") from error
    _check_rows(path, len(lines) - _TITLE_ROWS)

    def reading(delimiter: str) -> Rows:
        return lambda: csv.reader(lines, delimiter=delimiter, skipinitialspace=True)

    return [reading(delimiter) for delimiter in ",;\t|"]


def _worksheets(path: Path) -> list[Rows]:
    from python_calamine import CalamineWorkbook

    def reading(index: int) -> Rows:
        sheet = workbook.get_sheet_by_index(index, load_merged_cells=True)
        _check_rows(path, sheet.height - _TITLE_ROWS)
        rows = sheet.to_python(skip_empty_area=False)
        # A merged cell shows its value on every row that it spans.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
        return lambda: rows

    with CalamineWorkbook.from_path(path) as workbook:
        return [reading(index) for index in range(len(workbook.sheet_names))]


def _check_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{path}: it is past the limit of {MOST_ROWS:,} rows. Split it.")


def _tidy(row: Sequence[object]) -> list[str]:
    whole = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
    return [_INVISIBLE.sub("", str(cell)).strip() for cell in whole]


def _below_header(rows: Iterable[Sequence[object]], is_header: HeaderTest, path: Path) -> Cells:
    numbered = enumerate(map(_tidy, rows), start=1)
    header = next(row for _, row in numbered if is_header(row))
    body = []
    for line, row in numbered:
        if any(row[len(header) :]):
            raise InputError(
                f"{path}, row {line}: it has more cells than the header. Put quotes around a value that "
                "holds the separator."
            )
        row = (row + [""] * len(header))[: len(header)]
        if any(row) and row != header:
            body.append((line, row))
    _check_rows(path, len(body))
    return Cells(header, body)
