"""pellucid reproduce"""

from pathlib import Path
from typing import Annotated, Any

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish, show

_OWN = {
    "only": shared.option(list[str], "--only", "KEY=A,B", "Run part of the grid, as in data=ph2. Repeatable."),
    "seeds": shared.option(int, "--seeds", "N", "Runs for each cell. 3 for the concept paper, and 1 for the other."),
    "backbones": shared.option(str, "--backbones", "A,B", "In place of the concept paper's."),
    "sizes": shared.option(str, "--sizes", "DxHxW,...", "In place of the contour paper's."),
    "masks": shared.option(Path, "--masks", "DIR", "Manual masks for Derm7pt, as <id>.png."),
    "baseline_epochs": shared.option(
        int, "--baseline-epochs", "N", "The most for an end-to-end baseline. 30 by default."
    ),
}
_TABLES = "concepts-1 to concepts-5, concepts-figure-4, concepts-gamma or contours-1."


@shared.taking(_OWN, shared.only(shared.TRAINING, "epochs", "word_vectors", "positive"), shared.READING, shared.RUNNING)
def reproduce(
    table: Annotated[str, typer.Argument(metavar="TABLE", help=_TABLES)],
    data: shared.Data,
    out: shared.OutFolder,
    **options: Any,
) -> None:
    """Rebuild a paper's table from your own copy of its data."""
    show(pellucid.reproduce(table, data, out, **options))
    finish([], out / f"{table}.html")
