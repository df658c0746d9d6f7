"""pellucid compare"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import finish, show
from pellucid.settings.commands import Comparing, Scoring
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("compare")
@click.argument("data", type=PATH)
@out("DIR", "The folder to write.")
@settings(Comparing)
@settings(Scoring, only=["folds", "by", "allow_seen"])
@settings(Training)
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def compare(data: Path, out: Path, **given: Any) -> None:
    """Set our model beside the baselines, on the same folds."""
    comparison = pellucid.compare(data, out, progress=True, **given)
    for part in (comparison, *comparison.held_out.values()):
        show(part.summary)
    finish(out / "report.html")
