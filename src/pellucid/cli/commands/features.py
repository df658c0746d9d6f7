"""pellucid features"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import PATH, command, out, settings
from pellucid.cli.terminal import finish
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("features")
@click.argument("inputs", type=PATH, nargs=-1, required=True, metavar="INPUT...")
@out("F.csv", "The table to write.")
@settings(Training, only=["evidence", "anatomy", "preset", "size", "region"])
@settings(ReadOptions)
@settings(Writing)
@settings(Running)
def features(inputs: tuple[Path, ...], out: Path, **given: Any) -> None:
    """Write measurements and contour features, one row a case."""
    table = pellucid.features(*inputs, out=out, progress=True, **given)
    finish(out, table.failures, len(table.ids))
