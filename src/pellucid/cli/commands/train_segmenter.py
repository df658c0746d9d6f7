"""pellucid train-segmenter"""

from pathlib import Path
from typing import Annotated, Any

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish, say

_OWN = {"epochs": shared.option(int, "--epochs", "N", "Passes over the training images. 24 by default.")}


@shared.taking(_OWN, shared.only(shared.RECIPE, "seed"), shared.READING, shared.RUNNING)
def train_segmenter(
    data: shared.Data,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The segmenter file to write.")],
    **options: Any,
) -> None:
    """Train a lesion segmenter on a sheet of images and masks."""
    for split, dice in pellucid.train_segmenter(data, out, **options).items():
        say(f"Mean Dice on the {split} cases: {dice:.3f}")
    finish([], out)
