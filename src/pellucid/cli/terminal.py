"""Results on standard output, and everything else on standard error. Users' text is never read as markup."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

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


def finish(written: object, results: Sequence[object] = (), count: int | None = None) -> None:
    """Say what was written, and leave with status 1 if some of the `count` cases failed."""
    from pellucid.core.cases import Failure

    failures = [result for result in results if isinstance(result, Failure)]
    for failure in failures[:_MOST_FAILURES_SHOWN]:
        say(f"Failed: {failure.id}: {failure.reason}", aside=True)
    if not failures:
        say(f"Wrote {written}")
        return
    if len(failures) == count:
        say(f"None of the {count} case(s) was measured, so {written} holds no new result.")
    else:
        say(f"Wrote {written}; {len(failures)} case(s) failed.")
    raise click.exceptions.Exit(1)


def finish_evaluation(evaluation: Evaluation, written: object) -> None:
    from pellucid.report.evaluation_page import metrics_table

    for note in evaluation.notes:
        say(note, aside=True)
    show(metrics_table(evaluation))
    finish(written, evaluation.failures)
