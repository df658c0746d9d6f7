"""What one cell says of its case."""

import re
from pathlib import Path

from pellucid.core.cases import Point, Split
from pellucid.core.errors import InputError
from pellucid.core.geometry import Spacing
from pellucid.core.numbers import is_missing
from pellucid.reading.naming import split_named
from pellucid.reading.paths import PathFinder
from pellucid.reading.workbooks import UNCALCULATED
from pellucid.settings.reading import parse_point, parse_spacing

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|GETTING_DATA|[A-Z/0]{3,}!)|Err:5[0-9]{2}")
_DITTO = re.compile("[\"\u201c\u201d\u201e\u2033\u3003]+|''|-\"-|ditto|idem|same as above")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+")


def check_cell(role: str, text: str) -> None:
    """Refuse what stands in a value's place and is none."""
    if text == UNCALCULATED:
        raise InputError(f"the {role} is a formula that was never calculated. Open the workbook and save it.")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise InputError(f"the {role} is the spreadsheet error {text}. Correct the formula.")
    if "\n" in text or "\0" in text:
        raise InputError(f"the {role} runs over several lines or is not text. Look for a stray quote.")
    if _DITTO.fullmatch(text.casefold()):
        raise InputError(f"the {role} is the ditto mark {text}. Write the value out.")


def read_field(role: str, text: str, finder: PathFinder) -> str | Path | Split | Spacing | Point | None:
    """The value of the case's field of that name."""
    check_cell(role, text)
    if role == "path":
        if not text:
            raise InputError("the path is blank. Fill it in, or delete the row.")
        return finder.find(text)
    if role == "id":
        return text or None
    if role == "label":
        return whole_number(text) or None
    if role == "patient":
        if _ROUNDED.fullmatch(text):
            raise InputError(f"the patient is {text}, a number that a spreadsheet has rounded. Format it as text.")
        return whole_number(text) or None
    if role == "split":
        if (split := split_named(text)) is None:
            raise InputError(f"the split is '{text}'. Write train, validation or test.")
        return split
    if is_missing(text):
        return None
    if role == "mask":
        return finder.find(text)
    if role == "point":
        return parse_point(text)
    return parse_spacing(text) if role == "spacing" else whole_number(text)


def whole_number(text: str) -> str:
    """Spreadsheets write 1 as 1.0 or 1,00 in some rows and not in others."""
    return re.sub(r"^([0-9]+)[.,]0{1,2}$", r"\1", text)
