"""pellucid evaluate"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import finish_evaluation
from pellucid.settings.commands import Scoring
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing


@command("evaluate")
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@out("DIR", "The folder to write.")
@settings(Scoring, without=["folds"])
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def evaluate(model: Path, data: Path, out: Path, **given: Any) -> None:
    """Score a model on the test rows, or on all rows where there is no split."""
    finish_evaluation(pellucid.evaluate(pellucid.load(model), data, out, progress=True, **given), out / "report.html")
