"""A text sheet's lines and rows."""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path

from pellucid.core.errors import InputError
from pellucid.reading.paths import IMAGE_ENDINGS

DELIMITERS = ",;\t|"


def read_lines(path: Path) -> tuple[list[str], str]:
    """The lines, and the code page that was assumed; nothing where the text is Unicode, which shows itself."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    encoding = decoded.original_encoding or ""
    lines = io.StringIO(decoded.unicode_markup or "", newline="").readlines()
    return lines, "" if encoding.startswith("utf") else encoding.capitalize()


def split_rows(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def checked_rows(path: Path, lines: list[str], delimiter: str) -> Iterator[list[str]]:
    """The rows, unless a stray quote has made one cell of several cells or rows."""
    # Only an open quote takes the added empty line into its row.
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    start = width = 0
    try:
        for row in reader:
            unclosed = start < len(lines) < reader.line_num
            # Two ditto marks in one row quote the separators between them.
            shifted = len(row) < width and any(cell.startswith(delimiter) and cell.endswith(delimiter) for cell in row)
            if unclosed or shifted or _swallows_a_case(path, row, delimiter):
                raise _stray_quote(path, start)
            yield row
            start = reader.line_num
            width = max(width, len(row))
    except csv.Error as error:  # the cell outgrew the parser's limit
        raise _stray_quote(path, start) from error


def _swallows_a_case(path: Path, row: list[str], delimiter: str) -> bool:
    """Whether a cell of several lines holds the separators and the file of another row, which a real note does not."""
    return any(
        ("\n" in cell or "\r" in cell)
        and cell.count(delimiter) >= max(column, 1)
        and any(names_file(path.parent, part.strip()) for line in cell.splitlines() for part in line.split(delimiter))
        for column, cell in enumerate(row)
    )


def names_file(folder: Path, text: str) -> bool:
    if text.lower().endswith(IMAGE_ENDINGS):
        return True
    # Unlike Path.exists, this accepts names that are too long.
    return any(map(str.isalnum, text)) and os.path.exists(folder / text.replace("\\", "/"))  # noqa: PTH110


def _stray_quote(path: Path, start: int) -> InputError:
    return InputError(
        f'{path}, line {start + 1}: a stray quote or ditto mark (") opens a cell that swallows the cells after it. '
        "Remove it, or write the value out."
    )
