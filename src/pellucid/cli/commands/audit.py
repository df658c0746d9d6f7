"""pellucid audit"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import LONE, PATH, command, out, settings
from pellucid.cli.terminal import finish, say
from pellucid.settings.commands import Auditing, Scoring
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("audit")
@click.argument("model", type=PATH)
@click.argument("data", type=PATH)
@out("DIR", "The folder to write.")
@settings(Auditing)
@settings(Scoring, only=["allow_seen"])
@settings(Training, only=["seed"])
@settings(ReadOptions, without=LONE)
@settings(Writing)
@settings(Running)
def audit(model: Path, data: Path, out: Path, **given: Any) -> None:
    """Test whether a model's explanations deserve trust."""
    result = pellucid.audit(pellucid.load(model), data, out, progress=True, **given)
    for finding in result.findings:
        say(f"{'Concern' if finding.concern else 'Finding'}: {finding.title} {finding.meaning}")
    finish(out / "report.html", result.failures)
