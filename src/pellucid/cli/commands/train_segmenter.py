"""pellucid train-segmenter"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import finish, say
from pellucid.settings.commands import SegmenterTraining
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing


@command("train-segmenter")
@click.argument("data", type=PATH)
@out("FILE", "The segmenter file to write.")
@settings(SegmenterTraining)
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def train_segmenter(data: Path, out: Path, **given: Any) -> None:
    """Train a lesion segmenter on a sheet of images and masks."""
    for split, dice in pellucid.train_segmenter(data, out, progress=True, **given).items():
        say(f"Mean Dice on the {split} cases: {dice:.3f}")
    finish(out)
