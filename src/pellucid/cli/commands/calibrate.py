"""pellucid calibrate"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import say, show
from pellucid.settings.commands import Calibrating
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("calibrate")
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@out("NEW", "The model file to write.")
@settings(Calibrating)
@settings(Training, only=["seed"])
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def calibrate(model: Path, data: Path, out: Path, **given: Any) -> None:
    """Fit a model's probabilities and threshold to another clinic's cases."""
    calibrated = pellucid.calibrate(pellucid.load(model), data, out, progress=True, **given)
    assert calibrated.before_and_after is not None
    show(calibrated.before_and_after)
    say(f"Wrote {out}. {calibrated.classifier.rule.account}")
