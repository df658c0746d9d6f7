"""pellucid check"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, settings
from pellucid.cli.terminal import say, show
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running
from pellucid.settings.training import Training


@command("check")
@click.argument("data", type=PATH)
@settings(Training, only=["anatomy", "outcome", "grades", "horizons"])
@settings(ReadOptions, without=LONE)
@settings(Running)
def check(data: Path, **given: Any) -> None:
    """Read every case, and list every problem at once."""
    checked = pellucid.check(data, progress=True, **given)
    for table in checked.tables:
        show(table)
    say("")
    for line in (*checked.notes, *(f"Warning: {warning}" for warning in checked.warnings)):
        say(line)
    for problem in checked.problems:
        say(f"Problem: {problem}")
    say(f"{len(checked.cohort)} cases, {len(checked.problems) or 'no'} problem(s).")
    if checked.problems:
        raise click.exceptions.Exit(2)
