"""pellucid audit"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish, say

_OWN = {"sample": shared.option(int, "--sample", "N", "How many cases to turn, blur or cover. 100 by default.")}


@shared.taking(_OWN, shared.SEEN, shared.only(shared.RECIPE, "seed"), shared.READING, shared.RUNNING)
def audit(model: shared.ModelFile, data: shared.Data, out: shared.OutFolder, **options: Any) -> None:
    """Test whether a model's explanations deserve trust."""
    result = pellucid.audit(pellucid.load(model), data, out, **options)
    for finding in result.findings:
        say(f"{'Concern' if finding.concern else 'Finding'}: {finding.meaning}")
    finish(result.failures, out / "report.html")
