"""pellucid train"""

from pathlib import Path
from typing import Annotated, Any

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import say, show

_LONGEST_SHOWN = 40


@shared.taking(shared.TRAINING, shared.READING, shared.RUNNING)
def train(
    data: shared.Data,
    out: Annotated[Path, typer.Option("--out", metavar="MODEL", help="The model file to write.")],
    **options: Any,
) -> None:
    """Fit a model on the train and validation rows."""
    from pellucid.storage.model_file import check_model_target

    check_model_target(out)
    model = pellucid.train(data, **options)
    model.save(out)
    if len((table := model.describe()).rows) <= _LONGEST_SHOWN:
        show(table)
    say(f"Wrote {out}: a {model.method} model from {model.provenance.case_count} cases.")
