"""pellucid revise"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import say, show
from pellucid.settings.commands import Correcting
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing


@command("revise")
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@click.option("--patterns", required=True, type=PATH, metavar="F.csv", help="What an atlas saved.")
@out("NEW", "The model file to write.")
@settings(Correcting)
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def revise(model: Path, data: Path, patterns: Path, out: Path, **given: Any) -> None:
    """Name patterns, and fit the head again without the rejected ones."""
    show(pellucid.revise(pellucid.load(model), data, patterns, out, progress=True, **given).describe())
    say(f"Wrote {out}.")
