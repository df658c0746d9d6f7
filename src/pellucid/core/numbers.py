"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.classes import folded
from pellucid.core.errors import InputError
from pellucid.core.units import conversion, unit_named

# "none" is not among them: it is an answer.
_MISSING = re.compile(
    r"#?n[/.]?a\.?|<na>|nan|null|unknown|missing|not (known|available|assessed|rated|done)"
    r"|\?*|\.|[-\u2010-\u2015\u2212]+"
)
_MINUS_SIGNS = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"))
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) ?(?P<digits>[0-9.,][0-9., '\u2019]*?)(?P<exponent>e[-+]?[0-9]+)? ?"
    r"(?P<unit>%|[^\W\d_]+[23]?(/[^\W\d_]+[23]?)*)?"
)
_DICOM_AGE = re.compile(r"([0-9]{3})([YMWD])")
_AGE_UNITS = {"Y": "years", "M": "months", "W": "weeks", "D": "days"}
_SPACED_THOUSANDS = re.compile(r"[0-9]{1,3}([ '\u2019][0-9]{3})+([.,][0-9]*)?")
_BY_DECIMAL_MARK = {
    ".": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(,[0-9]{3})+|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3})(\.[0-9]*)?"),
    ",": re.compile(r"([0-9]*|[1-9][0-9]{0,2}(\.[0-9]{3})+)(,[0-9]*)?"),
}


@dataclass(frozen=True)
class _Number:
    text: str
    readings: dict[str, float]  # by the decimal mark that each assumes
    unit: str

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1

    @property
    def smallest(self) -> float:
        return min(self.readings.values(), key=abs)


def is_missing(text: str) -> bool:
    """Blank, or one of the usual ways to write that a value is not known."""
    return _MISSING.fullmatch(folded(text)) is not None


def small_number(text: str, with_unit: bool = False) -> float | None:
    """A grade or a spacing, which never runs to thousands: its comma or point is a decimal mark."""
    number = _parsed(text)
    return None if number is None or (number.unit and not with_unit) else number.smallest


def holds_numbers(texts: Sequence[str]) -> bool:
    """Whether most known values are numbers. A stray word among them does not make the column text."""
    known = [text for text in texts if not is_missing(text)]
    return 2 * sum(_parsed(text) is not None for text in known) > len(known)


def column_numbers(name: str, texts: Sequence[str]) -> np.ndarray:
    """One float for each text, and NaN where it is missing. They are in the column's unit, so 25% is 25."""
    numbers = {}
    for text in dict.fromkeys(text for text in texts if not is_missing(text)):
        if (number := _parsed(text)) is None:
            raise InputError(f"Column '{name}' holds '{text}', which is not a number. Correct it, or leave it blank.")
        numbers[text] = number
    _check_units(name, list(numbers.values()))
    mark = _decimal_mark(name, list(numbers.values()))
    values = {text: number.readings.get(mark, number.smallest) for text, number in numbers.items()}
    return np.array([values.get(text, np.nan) for text in texts], dtype=np.float64)


def column_unit(texts: Iterable[str]) -> str:
    """The unit that a column's numbers are written with, or nothing."""
    return next((number.unit for text in texts if (number := _parsed(text)) and number.unit), "")


def _parsed(text: str) -> _Number | None:
    if age := _DICOM_AGE.fullmatch(text):
        years = int(age[1]) * (conversion(_AGE_UNITS[age[2]], "years") or 1)
        return _Number(text, dict.fromkeys(_BY_DECIMAL_MARK, years), "years")
    match = _NUMBER.fullmatch(folded(unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS)))
    if match is None or not any(map(str.isdigit, digits := match["digits"])):
        return None
    unit = unit_named(match["unit"]) if match["unit"] else ""
    if unit is None:
        return None
    if _SPACED_THOUSANDS.fullmatch(digits):
        digits = re.sub("[^0-9.,]", "", digits)
    readings = {}
    for mark, form in _BY_DECIMAL_MARK.items():
        if form.fullmatch(digits):
            plain = re.sub(f"[^0-9{mark}]", "", digits).replace(mark, ".")
            readings[mark] = float(match["sign"] + plain + (match["exponent"] or ""))
    if not readings or not all(map(math.isfinite, readings.values())):
        return None
    number = _Number(text, readings, unit)
    if match["exponent"] and number.is_ambiguous:  # a mantissa has no thousands
        return _Number(text, {min(readings, key=lambda mark: abs(readings[mark])): number.smallest}, number.unit)
    return number


def _check_units(name: str, numbers: Sequence[_Number]) -> None:
    examples = {number.unit: number.text for number in numbers if number.unit}
    shares = [number.text for number in numbers if not number.unit and 0 < abs(number.smallest) <= 1]
    if "%" in examples and shares:  # beside 25%, a bare 0.3 may be 30%
        examples[""] = shares[0]
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise InputError(f"Column '{name}' holds both '{first}' and '{second}'. Write every value in one unit.")


def _decimal_mark(name: str, numbers: Sequence[_Number]) -> str:
    """The mark under which to read values such as 1,450, as the rest of the column shows it."""
    doubtful = [number for number in numbers if number.is_ambiguous]
    shown = {mark for number in numbers if len(number.readings) == 1 for mark in number.readings}
    if len(shown) == 1 or not doubtful:
        return min(shown, default=".")
    if not shown:
        largest_whole = max((abs(number.smallest) for number in numbers if not number.is_ambiguous), default=0)
        commas = ["," in number.text for number in doubtful]
        if not any(commas) and not 100 <= largest_whole < 1000:
            return "."  # nothing suggests that the points group thousands
        # Whoever writes a bare 980 does not pad 1,45 with a zero.
        if all(commas) and 100 <= largest_whole < 1000 and any(item.readings["."] % 10 == 0 for item in doubtful):
            return "."
    low, high = sorted(doubtful[0].readings.values(), key=abs)
    raise InputError(
        f"Column '{name}' holds '{doubtful[0].text}', which may be {low:g} or {high:g}. Write its numbers without "
        "thousands separators, and give those that have three decimals a fourth."
    )
