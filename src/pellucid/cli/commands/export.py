"""pellucid export"""

from pathlib import Path
from typing import Annotated

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish


def export(
    model: shared.ModelFile, out: Annotated[Path, typer.Option("--out", metavar="F.onnx", help="The file to write.")]
) -> None:
    """Write a concept model as ONNX."""
    pellucid.load(model).export(out)
    finish([], out)
