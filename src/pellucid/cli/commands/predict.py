"""pellucid predict"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import PATH, command, out, settings
from pellucid.cli.terminal import finish
from pellucid.settings.reading import LoneCovariates, ReadOptions
from pellucid.settings.running import Running, Writing


@command("predict")
@click.argument("model", type=PATH)
@click.argument("inputs", type=PATH, nargs=-1, required=True, metavar="INPUT...")
@out("F.csv", "The table to write.")
@settings(LoneCovariates)
@settings(ReadOptions)
@settings(Writing)
@settings(Running)
def predict(model: Path, inputs: tuple[Path, ...], out: Path, **given: Any) -> None:
    """Classify images."""
    results = pellucid.load(model).predict(*inputs, out=out, progress=True, **given)
    finish(out, results, len(results))
