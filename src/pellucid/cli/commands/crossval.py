"""pellucid crossval"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import finish_evaluation
from pellucid.settings.commands import Scoring
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("crossval")
@click.argument("data", type=PATH)
@out("DIR", "The folder to write.")
@settings(Scoring)
@settings(Training)
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def crossval(data: Path, out: Path, **given: Any) -> None:
    """Cross-validate, stratified and grouped by patient, without the test rows."""
    finish_evaluation(pellucid.crossval(data, out, progress=True, **given), out / "report.html")
