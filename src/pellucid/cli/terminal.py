"""Results on standard output, and everything else on standard error. Users' text is never read as markup."""

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from pellucid.core.tables import Cell, Table

if TYPE_CHECKING:
    from pellucid.core.results import Evaluation

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_FAILURES_SHOWN = 20


def say(text: str, aside: bool = False) -> None:
    print(_CONTROL.sub("?", text), file=sys.stderr if aside else sys.stdout, flush=True)


def _written(cell: Cell) -> str:
    return "-" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else _CONTROL.sub("?", str(cell))


def show(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False)
    for at, column in enumerate(table.columns):
        numeric = any(isinstance(row[at], int | float) for row in table.rows)
        grid.add_column(_written(column), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*map(_written, row))
    say(f"\n{table.title}")
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200).print(grid)
    if table.note:
        say(table.note)


def finish(outcomes: Iterable[object], written: object) -> None:
    """Say what was written, and leave with status 1 if some cases failed."""
    from pellucid.core.cases import Failure

    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    for failure in failures[:_MOST_FAILURES_SHOWN]:
        say(f"Failed: {failure.id}: {failure.reason}", aside=True)
    say(f"Wrote {written}" + (f"; {len(failures)} case(s) failed." if failures else ""))
    if failures:
        raise typer.Exit(1)


def finish_evaluation(evaluation: "Evaluation", written: object) -> None:
    from pellucid.report.evaluation_page import metrics_table

    show(metrics_table(evaluation))
    finish(evaluation.failures, written)
