"""pellucid features"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish

_OWN = shared.only(shared.TRAINING, "preset", "size", "region")


@shared.taking(_OWN, shared.LONE_MASK, shared.READING, shared.RUNNING)
def features(inputs: shared.Inputs, out: shared.OutTable, **options: Any) -> None:
    """Write contour features, unscaled, one row a case."""
    finish(pellucid.features(*inputs, out=out, **options).failures, out)
