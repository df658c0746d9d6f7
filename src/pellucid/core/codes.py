"""The user's word on doubtful values in a sheet's columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pellucid.core.classes import find_concept, folded
from pellucid.core.numbers import small_number

ByColumn = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Codes:
    missing: ByColumn = field(default_factory=dict)  # such as 999, for an age that is not known
    real: ByColumn = field(default_factory=dict)  # values that only look like such codes

    def is_missing(self, column: str, text: str) -> bool:
        return _lists(self.missing, column, text)

    def is_real(self, column: str, text: str) -> bool:
        return _lists(self.real, column, text)

    def __or__(self, other: Codes) -> Codes:
        return Codes(_joined(self.missing, other.missing), _joined(self.real, other.real))

    def of_columns(self, columns: list[str]) -> Codes:
        return Codes(_kept(self.missing, columns), _kept(self.real, columns))


def _joined(one: ByColumn, other: ByColumn) -> ByColumn:
    return {name: (*one.get(name, ()), *other.get(name, ())) for name in {**one, **other}}


def _kept(values: ByColumn, columns: list[str]) -> ByColumn:
    return {column: listed for name, listed in values.items() if (column := find_concept(name, columns))}


def _lists(values: ByColumn, column: str, text: str) -> bool:
    listed = (value for name in values if find_concept(name, [column]) for value in values[name])
    return any(_key(value) == _key(text) for value in listed)


def _key(text: str) -> float | str:
    """999 is 999.0, and 999 mm."""
    number = small_number(text, with_unit=True)
    return folded(text) if number is None else number
