"""pellucid segment"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import PATH, command, out, settings
from pellucid.cli.terminal import finish
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("segment")
@click.argument("inputs", type=PATH, nargs=-1, required=True, metavar="INPUT...")
@out("DIR", "The folder to write.")
@settings(Training, only=["anatomy", "segmenter"])
@settings(ReadOptions, without=("mask", "roi"))
@settings(Writing)
@settings(Running)
def segment(inputs: tuple[Path, ...], out: Path, **given: Any) -> None:
    """Write each chest's lungs, each nodule at a point, or each photograph's lesion, as a mask on its own grid."""
    results = pellucid.segment(*inputs, out=out, progress=True, **given)
    finish(out, results, len(results))
