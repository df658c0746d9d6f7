"""The entry point, and the one place that turns errors into exit codes."""

import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

from pellucid.cli.terminal import say
from pellucid.core.errors import PellucidError
from pellucid.core.version import __version__

COMMANDS = [
    "demo",
    "check",
    "train",
    "predict",
    "explain",
    "evaluate",
    "crossval",
    "audit",
    "compare",
    "reproduce",
    "features",
    "segment",
    "train_segmenter",
    "describe",
    "export",
    "cache",
]
_INTERRUPTED = 130

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode="rich")
for name in COMMANDS:
    app.command()(getattr(import_module(f"pellucid.cli.commands.{name}"), name))


def _show_version(asked: bool) -> None:
    if asked:
        say(f"pellucid {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Medical image classifiers that are interpretable by design. Research software, not a medical device."""


class _Aside(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), aside=True)


def run(arguments: list[str]) -> int:
    log = logging.getLogger("pellucid")
    log.handlers, log.propagate = [_Aside()], False
    log.setLevel(logging.INFO)
    try:
        # Libraries warn of quirks in files that we have either handled or refused.
        with warnings.catch_warnings(action=None if sys.warnoptions else "ignore"):
            app(arguments, prog_name="pellucid")
    except (PellucidError, OSError) as error:
        say(f"Error: {error}", aside=True)
        return 2
    except SystemExit as leaving:
        return int(leaving.code or 0)
    return 0


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    status = run(sys.argv[1:])
    if status == _INTERRUPTED:
        say("Stopped. Finished work is in the cache: run the same command to go on.", aside=True)
        os._exit(status)  # a normal exit would wait for threads that are in the middle of a scan
    sys.exit(status)
