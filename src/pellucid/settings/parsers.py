"""Values as users type them or pass them from Python."""

import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from pellucid.core.limits import MOST_PIXELS, MOST_VOXELS
from pellucid.core.tables import Frame

Size = tuple[int, int, int]

_LARGEST_WHOLE = 2**31 - 1


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if value not in choices:
            raise ValueError(f"Choose from: {', '.join(choices)}.")
        return str(value)

    return parse


def whole(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        try:
            if least <= (number := int(value) if isinstance(value, str) else operator.index(value)) <= _LARGEST_WHOLE:
                return number
        except ValueError:
            pass
        raise ValueError(f"Give a whole number, {least} or more.")

    return parse


def job_count(value: Any) -> int | None:
    """-1 takes every core, as in scikit-learn."""
    return None if str(value) == "-1" else whole(1)(value)


def share(value: Any) -> float:
    if not 0 < _number(value) < 1:
        raise ValueError("Give a share above 0 and below 1, like 0.95.")
    return float(value)


def names(value: str | Iterable[str]) -> tuple[str, ...]:
    """Given as a list, or in one text with commas."""
    parts = value.split(",") if isinstance(value, str) else value
    return tuple(dict.fromkeys(name for part in parts if (name := str(part).strip())))


def times(value: Any) -> tuple[float, ...]:
    found = [_number(text) for text in names(value if isinstance(value, Iterable) else [value])]
    if not all(0 < time < math.inf for time in found):
        raise ValueError("Give times above 0, in the unit of the 'time' column, like 365,730.")
    return tuple(sorted(set(found)))


def sheets(value: Any) -> tuple[Path | Frame, ...]:
    """One path or DataFrame, or several."""
    given = [value] if isinstance(value, str | PathLike | Frame) else value
    return tuple(item if isinstance(item, Frame) else Path(item) for item in given)


def texts_by_name(value: Mapping[Any, Any]) -> dict[str, str]:
    return {str(name): "" if text is None else str(text) for name, text in value.items()}


def weights_by_name(value: Mapping[str, Any]) -> dict[str, float]:
    weights = {name: _number(weight) for name, weight in value.items()}
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise ValueError("Give each a number, 0 or more; 0 switches it off.")
    return weights


def names_by_name(value: Mapping[str, str | Sequence[str]]) -> dict[str, tuple[str, ...]]:
    return {key: names(listed) for key, listed in value.items()}


def values_by_name(value: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    return {key: names(listed if isinstance(listed, Iterable) else [listed]) for key, listed in value.items()}


def epoch_counts(value: str | Sequence[int]) -> Size:
    counts = _three_numbers(value, "100,30,10")
    if min(counts) < 0 or not any(counts):
        raise ValueError("Give three counts, one a stage, not all 0, as in 100,30,10.")
    return counts


def grid_size(value: str | Sequence[int]) -> Size:
    size = _three_numbers(value, "80x150x150")
    if min(size) < 1 or size[1] * size[2] > MOST_PIXELS or math.prod(size) > MOST_VOXELS:
        raise ValueError("That is empty or past the limits. Try 80x150x150.")
    return size


def grid_sizes(value: str | Iterable[str]) -> tuple[str, ...]:
    return tuple("x".join(map(str, grid_size(size))) for size in names(value))


def _three_numbers(value: str | Sequence[int], example: str) -> Size:
    try:
        first, second, third = map(int, value.lower().replace("x", ",").split(",") if isinstance(value, str) else value)
    except ValueError:
        raise ValueError(f"Give three whole numbers, like {example}.") from None
    return first, second, third


def _number(value: Any) -> float:
    try:
        return float(value)
    except ValueError:
        return math.nan
