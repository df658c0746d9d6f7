"""pellucid findings"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import PATH, command, out, settings
from pellucid.cli.terminal import finish
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("findings")
@click.argument("inputs", type=PATH, nargs=-1, required=True, metavar="INPUT...")
@out("DIR", "The folder to write.")
@settings(Training, only=["anatomy"])
@settings(ReadOptions)
@settings(Writing)
@settings(Running)
def findings(inputs: tuple[Path, ...], out: Path, **given: Any) -> None:
    """Show each case's measurements and concepts on a page, with no model and no decision."""
    results = pellucid.findings(*inputs, out=out, progress=True, **given)
    finish(out / "index.html", results, len(results))
