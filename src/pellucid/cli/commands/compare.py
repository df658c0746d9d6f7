"""pellucid compare"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish, show

_OWN = {
    "baselines": shared.option(str, "--baselines", "A,B", "These in place of 'default'; see docs/comparing.md."),
    "baseline_epochs": shared.option(
        int, "--baseline-epochs", "N", "The most for an end-to-end baseline. 30 by default."
    ),
    "baseline_size": shared.option(str, "--baseline-size", "DxHxW", "The grid that CT baselines read."),
}


@shared.taking(_OWN, shared.FOLDS, shared.TRAINING, shared.READING, shared.RUNNING)
def compare(data: shared.Data, out: shared.OutFolder, **options: Any) -> None:
    """Set our model beside the baselines, on the same folds."""
    comparison = pellucid.compare(data, out, **options)
    show(comparison.summary)
    finish([], out / "report.html")
