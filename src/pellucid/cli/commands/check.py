"""pellucid check"""

from typing import Any

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import say, show


@shared.taking(shared.READING, shared.RUNNING)
def check(data: shared.Data, **options: Any) -> None:
    """Read every case, and list every problem at once."""
    checked = pellucid.check(data, **options)
    for table in checked.tables:
        show(table)
    say("")
    for line in (*checked.cohort.notes, *(f"Warning: {warning}" for warning in checked.warnings)):
        say(line)
    for problem in checked.problems:
        say(f"Problem: {problem}")
    say(f"{len(checked.cohort)} cases, {len(checked.problems) or 'no'} problem(s).")
    if checked.problems:
        raise typer.Exit(2)
