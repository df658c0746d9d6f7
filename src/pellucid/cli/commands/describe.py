"""pellucid describe"""

from typing import Annotated

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import say, show
from pellucid.core.tables import Table


def describe(
    model: shared.ModelFile,
    history: Annotated[bool, typer.Option("--history", help="Show a concept model's losses by epoch.")] = False,
) -> None:
    """Show a whole model as one table."""
    loaded = pellucid.load(model)
    origin = loaded.provenance
    say(f"A {loaded.method} model, trained by Pellucid {origin.version} on {origin.case_count} cases.")
    show(loaded.describe())
    if history:
        columns = tuple(dict.fromkeys(name for record in loaded.history for name in record))
        show(Table("Losses", columns, tuple(tuple(map(record.get, columns)) for record in loaded.history)))
