"""pellucid atlas"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import say
from pellucid.settings.commands import Scoring
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing


@command("atlas")
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@out("F.html", "The page to write.")
@settings(Scoring, only=["by"])
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def atlas(model: Path, data: Path, out: Path, **given: Any) -> None:
    """Show each pattern by its examples, to be named or rejected."""
    pellucid.atlas(pellucid.load(model), data, out, progress=True, **given)
    say(f"Wrote {out}.")
