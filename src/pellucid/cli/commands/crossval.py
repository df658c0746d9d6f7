"""pellucid crossval"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish_evaluation


@shared.taking(shared.FOLDS, shared.SCORING, shared.TRAINING, shared.READING, shared.RUNNING)
def crossval(data: shared.Data, out: shared.OutFolder, **options: Any) -> None:
    """Cross-validate, stratified and grouped by patient, without the test rows."""
    finish_evaluation(pellucid.crossval(data, out, **options), out / "report.html")
