"""pellucid export"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import PATH, command, out, settings
from pellucid.cli.terminal import finish
from pellucid.settings.running import Writing


@command("export")
@click.argument("model", type=PATH)
@out("F.onnx", "The file to write.")
@settings(Writing)
def export(model: Path, out: Path, **given: Any) -> None:
    """Write a concept model as ONNX."""
    pellucid.load(model).export(out, **given)
    finish(out)
