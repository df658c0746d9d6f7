"""pellucid evaluate"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish_evaluation, say


@shared.taking(shared.SCORING, shared.SEEN, shared.READING, shared.RUNNING)
def evaluate(model: shared.ModelFile, data: shared.Data, out: shared.OutFolder, **options: Any) -> None:
    """Score a model on the test rows, or on all rows where there is no split."""
    evaluation = pellucid.evaluate(pellucid.load(model), data, out, **options)
    for note in evaluation.notes:
        say(note, aside=True)
    finish_evaluation(evaluation, out / "report.html")
