"""Numbers as a reader wants them."""

import math


def amount(value: float, unit: str = "") -> str:
    """Three significant digits, and never an exponent in the range that people read."""
    decimals = min(6, max(0, 2 - math.floor(math.log10(abs(value))))) if value else 0
    text = f"{value:,.{decimals}f}"
    return f"{text.rstrip('0').rstrip('.') if decimals else text} {unit}".strip().replace(" %", "%")


def span(low: float, high: float, unit: str = "") -> str:
    return amount(high, unit) if amount(low) == amount(high) else f"{amount(low)} to {amount(high, unit)}"
