"""Units that a sheet's numbers may carry."""

# By dimension, each unit's size in the first.
_SIZES: tuple[dict[str, float], ...] = (
    {"mm": 1, "\u03bcm": 1e-3, "cm": 10, "m": 1000, "in": 25.4},
    {"mm2": 1, "cm2": 100, "m2": 1e6},
    {"ml": 1, "mm3": 1e-3, "cm3": 1, "m3": 1e6},
    {"kg": 1, "g": 1e-3, "mg": 1e-6, "lb": 0.45359237},
    {"years": 1, "months": 1 / 12, "weeks": 7 / 365.25, "days": 1 / 365.25},
    {"%": 1},
    {"hu": 1},
    {"mmhg": 1, "kpa": 7.50062},
)
_SPELLINGS = {
    "um": "\u03bcm",
    "cc": "cm3",
    "lbs": "lb",
    **dict.fromkeys(["year", "yr", "yrs", "y"], "years"),
    **dict.fromkeys(["month", "mo"], "months"),
    **dict.fromkeys(["week", "wk", "wks"], "weeks"),
    "day": "days",
}


def unit_named(word: str) -> str | None:
    """The usual spelling of a lower-case unit, or None. A ratio such as ng/ml converts to no other."""
    word = _SPELLINGS.get(word, word)
    return word if "/" in word[1:-1] or any(word in sizes for sizes in _SIZES) else None


def conversion(unit: str, wanted: str) -> float | None:
    """What to multiply by, or None where the two measure different things."""
    factors = (sizes[unit] / sizes[wanted] for sizes in _SIZES if unit in sizes and wanted in sizes)
    return 1.0 if unit == wanted else next(factors, None)
