"""A titled table, for results that a page or the terminal shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    from pandas import DataFrame

Cell = str | int | float | None


@runtime_checkable
class Frame(Protocol):
    """A pandas DataFrame, known without loading pandas."""

    columns: Any
    index: Any

    def reset_index(self, *arguments: Any, **keywords: Any) -> Any: ...


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    note: str = ""

    @classmethod
    def of(cls, title: str, records: Iterable[Mapping[str, Cell]], note: str = "") -> Table:
        """A record that lacks a column has a blank there."""
        records = list(records)
        columns = tuple(dict.fromkeys(name for record in records for name in record))
        return cls(title, columns, tuple(tuple(map(record.get, columns)) for record in records), note)

    def to_frame(self) -> DataFrame:
        from pandas import DataFrame

        return DataFrame(list(self.rows), columns=list(self.columns))


class Results[Result](list[Result]):
    """One result for each case, with a table that has a row for each."""

    def __init__(self, results: Iterable[Result], table: Table) -> None:
        super().__init__(results)
        self.table = table

    def to_frame(self) -> DataFrame:
        return self.table.to_frame()
