"""pellucid demo"""

from typing import Any

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import say


@shared.taking(shared.only(shared.RECIPE, "seed"), shared.RUNNING)
def demo(out: shared.OutFolder, **options: Any) -> None:
    """Train, evaluate and explain with each installed method, on synthetic images."""
    say(f"Open {pellucid.demo(out, **options)}")
