"""pellucid train"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import say, show
from pellucid.settings.commands import Correcting
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training

_LONGEST_SHOWN = 40


@command("train")
@click.argument("data", type=PATH)
@out("MODEL", "The model file to write.")
@settings(Training)
@settings(Correcting)
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def train(data: Path, out: Path, **given: Any) -> None:
    """Fit a model on the train and validation rows."""
    model = pellucid.train(data, out, progress=True, **given)
    if len((table := model.describe()).rows) <= _LONGEST_SHOWN:
        show(table)
    else:
        say(table.note)
    say(f"Wrote {out}: a model of {', '.join(model.evidence)}, from {model.provenance.case_count} cases.")
