"""pellucid describe"""

from pathlib import Path

import click

import pellucid
from pellucid.cli.options import PATH, command
from pellucid.cli.terminal import say, show
from pellucid.core.tables import Table


@command("describe")
@click.argument("model", type=PATH)
@click.option("--history", is_flag=True, help="Show a concept network's losses by epoch.")
def describe(model: Path, history: bool) -> None:
    """Show a whole model as one table."""
    loaded = pellucid.load(model)
    origin = loaded.provenance
    say(f"A model of {', '.join(loaded.evidence)}, trained by Pellucid {origin.version} on {origin.case_count} cases.")
    say(f"Anatomy: {loaded.anatomy}. Outcome: {loaded.outcome}.")
    if local := origin.calibration:
        say(f"It was calibrated on {local.case_count} further cases.")
    show(loaded.describe())
    if (ratios := loaded.ratios()).rows:
        show(ratios)
    if history:
        columns = tuple(dict.fromkeys(name for record in loaded.history for name in record))
        show(Table("Losses", columns, tuple(tuple(map(record.get, columns)) for record in loaded.history)))
