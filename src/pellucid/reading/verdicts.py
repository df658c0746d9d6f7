"""A reader's names for patterns, and which to keep, as an atlas saves them."""

from dataclasses import dataclass
from pathlib import Path

from pellucid.core.errors import InputError
from pellucid.core.tables import Frame
from pellucid.reading.cells import read_cells, sheet_path
from pellucid.reading.columns import column_name
from pellucid.reading.images import require_file

_KEEP = dict.fromkeys(("yes", "y", "true", "1", "1.0", "keep"), True)
_KEEP |= dict.fromkeys(("no", "n", "false", "0", "0.0", "reject"), False)


@dataclass(frozen=True)
class Verdict:
    pattern: str
    name: str  # nothing leaves it as it is
    keep: bool | None  # likewise
    where: str


def read_verdicts(sheet: Path | Frame) -> list[Verdict]:
    path = sheet_path(sheet)
    if isinstance(sheet, Path):
        require_file(path)
    expected = "Give the CSV that an atlas saved, with the columns pattern, name and keep."
    cells = read_cells(sheet, lambda row: "pattern" in map(column_name, row), expected)
    names = [column_name(cell) for cell in cells.header]
    if not {"name", "keep"} & set(names):
        raise InputError(f"{path}: it has neither a 'name' nor a 'keep' column. {expected}")
    # A misspelt 'keep' would leave a shortcut in the model.
    if strays := [name for name in names if name and name not in ("pattern", "name", "keep") and "keep" not in names]:
        raise InputError(f"{path}: it has a column '{strays[0]}', and no 'keep'. {expected}")
    if repeated := [name for name in ("pattern", "name", "keep") if names.count(name) > 1]:
        raise InputError(f"{path}: it has two columns called '{repeated[0]}'. Keep one.")
    verdicts = []
    for line, row in cells.rows:
        record = dict(zip(names, row, strict=True))
        keep = record.get("keep", "").casefold()
        if keep and keep not in _KEEP:
            raise InputError(f"{path}, row {line}: keep is '{record['keep']}'. Write yes or no.")
        # An apostrophe keeps a spreadsheet from running a name as a formula.
        name = " ".join(record.get("name", "").removeprefix("'").split())
        verdicts.append(Verdict(record["pattern"], name, _KEEP.get(keep), f"{path}, row {line}"))
    return verdicts
