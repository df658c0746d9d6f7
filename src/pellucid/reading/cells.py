"""A CSV, TSV or workbook as rows of text under a header."""

import csv
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pellucid.core.classes import joined
from pellucid.core.errors import InputError
from pellucid.core.limits import MOST_ROWS
from pellucid.core.tables import Frame
from pellucid.reading.delimited import DELIMITERS, checked_rows, read_lines, split_rows
from pellucid.reading.paths import ends_with
from pellucid.reading.refusals import decoding
from pellucid.reading.workbooks import WORKBOOK_ENDINGS, read_worksheets

_TITLE_ROWS = 50
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")

HeaderTest = Callable[[list[str]], bool]
Rows = Iterable[Sequence[object]]


@dataclass(frozen=True)
class Cells:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # with the row number that the user sees

    def records(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.header, row, strict=True)) for _, row in self.rows)

    def respelt(self, names: Sequence[str]) -> Cells:
        """With these names in the header, however it spaces or capitalises them."""
        known = {joined(name): name for name in names}
        return Cells([known.get(joined(cell), cell) for cell in self.header], self.rows)

    def column(self, position: int) -> list[str]:
        return [row[position] for _, row in self.rows]


def sheet_path(sheet: Path | Frame) -> Path:
    """For messages. A DataFrame counts as a sheet in the working folder."""
    return sheet if isinstance(sheet, Path) else Path("The DataFrame")


def read_cells(sheet: Path | Frame, is_header: HeaderTest, expected: str) -> Cells:
    """The rows below the first one that passes `is_header`; `expected` says what that test looks for."""
    path = sheet_path(sheet)
    if isinstance(sheet, Frame):
        rows = _frame_rows(sheet)
        if not is_header(_tidy(rows[0])):
            raise InputError(f"{path}: its columns are {', '.join(_tidy(rows[0]))}. {expected}")
        return _below_header(rows, is_header, path)
    with decoding(path, "a sheet"):
        tables, code_page = _headed_tables(path, is_header)
        if code_page:
            logging.getLogger("pellucid").warning(
                f"Warning: {path} is not Unicode, and was read as {code_page}. If its letters come out wrong, save it "
                "as 'CSV UTF-8'."
            )
        if not tables:
            raise InputError(f"{path}: no header row was found. {expected}")
        if len(tables) > 1:
            raise InputError(f"{path}: {len(tables)} of its worksheets list cases. Keep one.")
        return _below_header(tables[0], is_header, path)


def _frame_rows(frame: Frame) -> list[list[object]]:
    """With its header, and with any named index as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    table = frame.reset_index(named) if named else frame.reset_index(drop=True)
    return [list(table.columns), *table.astype(object).where(table.notna(), "").to_numpy().tolist()]


def has_header(path: Path, is_header: HeaderTest) -> bool:
    with decoding(path, "a sheet"):
        return bool(_headed_tables(path, is_header)[0])


def _headed_tables(path: Path, is_header: HeaderTest) -> tuple[list[Rows], str]:
    """With the code page that was assumed, if any."""
    if ends_with(path, WORKBOOK_ENDINGS):
        worksheets = read_worksheets(path, MOST_ROWS + _TITLE_ROWS + 1)
        _check_rows(path, max(map(len, worksheets), default=0) - _TITLE_ROWS)
        return [rows for rows in worksheets if _header_width(rows, is_header)], ""
    lines, code_page = read_lines(path)
    _check_rows(path, len(lines) - _TITLE_ROWS)
    widths = {delimiter: _header_width(split_rows(lines, delimiter), is_header) for delimiter in DELIMITERS}
    delimiter = max(widths, key=widths.__getitem__)
    return [checked_rows(path, lines, delimiter)] if widths[delimiter] else [], code_page


def _header_width(rows: Rows, is_header: HeaderTest) -> int:
    # Quoted fields may not parse under the wrong delimiter; the right one reports real faults.
    with suppress(csv.Error):
        return next((len(row) for row in islice(rows, _TITLE_ROWS) if is_header(_tidy(row))), 0)
    return 0


def _check_rows(path: Path, count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{path}: it is past the limit of {MOST_ROWS:,} rows. Split it.")


def _tidy(row: Sequence[object]) -> list[str]:
    whole = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row)
    return [_INVISIBLE.sub("", str(cell)).strip() for cell in whole]


def _below_header(rows: Rows, is_header: HeaderTest, path: Path) -> Cells:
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
