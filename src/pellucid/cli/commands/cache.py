"""pellucid cache"""

import click

from pellucid.cli.options import command
from pellucid.cli.terminal import say


@command("cache")
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
def cache(action: str) -> None:
    """Show or clear the cache of features and checkpoints."""
    from pellucid.runtime.running import open_cache

    store = open_cache()
    if action == "clear":
        store.clear()
    count, size = store.size()
    say(f"{store.folder}: {count} entries, {size / 1e9:.2f} of {store.limit / 1e9:g} GB.")
