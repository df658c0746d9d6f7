"""pellucid demo"""

from pathlib import Path
from typing import Any

import pellucid
from pellucid.cli.options import command, out, settings
from pellucid.cli.terminal import say
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training


@command("demo")
@out("DIR", "The folder to write.")
@settings(Training, only=["seed"])
@settings(Writing)
@settings(Running)
def demo(out: Path, **given: Any) -> None:
    """Train, evaluate and explain, on synthetic images."""
    say(f"Open {pellucid.demo(out, progress=True, **given)}")
