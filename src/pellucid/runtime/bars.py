"""Progress bars, on standard error."""

from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


class Bars(Progress):
    def __init__(self) -> None:
        title = TextColumn("{task.description}", markup=False)
        columns = (title, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        super().__init__(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def follow(self, items: Iterable[Any], title: str, total: int) -> Iterator[Any]:
        task = self.add_task(title, total=total)
        try:
            for item in items:
                yield item
                self.advance(task)
        finally:
            self.remove_task(task)
