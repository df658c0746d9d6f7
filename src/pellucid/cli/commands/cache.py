"""pellucid cache"""

from typing import Annotated

import typer

from pellucid.cli.terminal import say


def cache(
    action: Annotated[str, typer.Argument(metavar="[show|clear]", help="Show its size, or empty it.")] = "show",
) -> None:
    """Show or clear the cache of features and checkpoints."""
    from pellucid.workflows.options import one_of
    from pellucid.workflows.running import open_cache

    store = open_cache()
    if one_of("The action", action, ("show", "clear")) == "clear":
        store.clear()
    count, size = store.size()
    say(f"{store.folder}: {count} entries, {size / 1e9:.2f} of {store.limit / 1e9:g} GB.")
