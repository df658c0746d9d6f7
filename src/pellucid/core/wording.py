"""Numbers and marks as a reader wants them."""

import math

from pellucid.core.variables import Mark


def amount(value: float, unit: str = "") -> str:
    """Three significant digits, and never an exponent in the range that people read."""
    decimals = min(6, max(0, 2 - math.floor(math.log10(abs(value))))) if value else 0
    text = f"{value:,.{decimals}f}"
    return f"{text.rstrip('0').rstrip('.') if decimals else text} {unit}".strip().replace(" %", "%")


def span(low: float, high: float, unit: str = "") -> str:
    low = 0 if abs(low) < abs(high) / 1000 else low  # its digits would claim more than the other end's
    return amount(high, unit) if amount(low) == amount(high) else f"{amount(low)} to {amount(high, unit)}"


def mark_in_words(mark: Mark) -> str:
    if isinstance(mark, bool):
        return "present" if mark else "absent"
    return mark if isinstance(mark, str) else f"{round(mark, 1):g}"


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def plain_number(value: float) -> str:
    """In full, as a user would type it."""
    return f"{value:.10g}"


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model can know."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{int(probability * 100 + 0.5)}%"
