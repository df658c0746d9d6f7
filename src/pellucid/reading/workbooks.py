"""A workbook's cells, with its errors written as a CSV would hold them."""

import warnings
from pathlib import Path
from typing import Any

from pellucid.reading.paths import ends_with

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls")
UNCALCULATED = "#UNCALCULATED!"


def read_worksheets(path: Path, most_rows: int) -> list[list[list[object]]]:
    """The first `most_rows` rows of each worksheet."""
    from python_calamine import CalamineWorkbook

    with CalamineWorkbook.from_path(path) as workbook:
        sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=True) for name in workbook.sheet_names}
    tables: dict[str, list[list[Any]]] = {
        name: sheet.to_python(skip_empty_area=False, nrows=most_rows, preserve_errors=True, empty_as_none=True)
        for name, sheet in sheets.items()
    }
    if not ends_with(path, (".xls",)):  # the old format stores a value with every formula
        _mark_uncalculated(path, tables)
    for name, rows in tables.items():
        # A merged cell shows its value on every row that it spans.
        for (top, left), (bottom, _) in sheets[name].merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return [[[_shown(cell) for cell in row] for row in rows] for rows in tables.values()]


def _mark_uncalculated(path: Path, tables: dict[str, list[list[Any]]]) -> None:
    """A script writes a formula without its value, and calamine cannot tell that cell from an empty one."""
    from openpyxl import load_workbook

    # Of styles and extensions that it would drop if it saved the workbook.
    warnings.filterwarnings("ignore", ".*(default style|will be removed|will be ignored)", UserWarning, "openpyxl")
    with path.open("rb") as file:
        for sheet in load_workbook(file, read_only=True, keep_links=False).worksheets:
            sheet.reset_dimensions()  # some writers state them wrongly
            for row, cells in zip(tables[sheet.title], sheet.iter_rows(), strict=False):
                for column in (at for at, cell in enumerate(cells) if cell.data_type == "f"):
                    row += [None] * (column + 1 - len(row))
                    if row[column] is None:
                        row[column] = UNCALCULATED


def _shown(cell: object) -> object:
    from python_calamine import CellError

    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else cell
