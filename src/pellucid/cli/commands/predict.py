"""pellucid predict"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish


@shared.taking(shared.LONE_MASK, shared.READING, shared.RUNNING)
def predict(model: shared.ModelFile, inputs: shared.Inputs, out: shared.OutTable, **options: Any) -> None:
    """Classify images."""
    finish(pellucid.load(model).predict(*inputs, out=out, **options), out)
