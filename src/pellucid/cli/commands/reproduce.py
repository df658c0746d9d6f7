"""pellucid reproduce"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import finish, show
from pellucid.settings.commands import Reproducing
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("reproduce")
@click.argument("table")
@click.argument("data", type=PATH)
@out("DIR", "The folder to write.")
@settings(Reproducing)
@settings(Training, only=["epochs", "word_vectors", "positive"])
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def reproduce(table: str, data: Path, out: Path, **given: Any) -> None:
    """Rebuild a paper's table from your own copy of its data.

    TABLE is concepts-1 to concepts-5, concepts-figure-4, concepts-gamma or contours-1.
    """
    show(pellucid.reproduce(table, data, out, progress=True, **given))
    finish(out / f"{table}.html")
