"""pellucid segment"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish


@shared.taking(shared.only(shared.CONCEPTS, "segmenter"), shared.READING, shared.RUNNING)
def segment(inputs: shared.Inputs, out: shared.OutFolder, **options: Any) -> None:
    """Write a lesion mask for each photograph, at its own size."""
    finish(pellucid.segment(*inputs, out=out, **options), out)
