"""The entry point, and the one place that turns errors into exit codes."""

import gc
import io
import logging
import os
import sys
from importlib import import_module

import click

from pellucid.cli.terminal import say
from pellucid.core.errors import OutOfMemoryError, PellucidError
from pellucid.core.version import __version__

COMMANDS = [
    "demo",
    "check",
    "train",
    "predict",
    "explain",
    "evaluate",
    "crossval",
    "atlas",
    "revise",
    "calibrate",
    "audit",
    "compare",
    "reproduce",
    "findings",
    "features",
    "segment",
    "train_segmenter",
    "describe",
    "export",
    "cache",
]
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name.replace("_", "-") for name in COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"pellucid.cli.commands.{name}"), name) if name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"max_content_width": 120})
@click.version_option(__version__, message="pellucid %(version)s")
def app() -> None:
    """Medical image classifiers that are interpretable by design. Research software, not a medical device.

    DATA is a label sheet, a folder of classes, or a public data set. INPUT is an image, a scan or DATA.
    """


class _Aside(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), aside=True)


def run(arguments: list[str]) -> int:
    log = logging.getLogger("pellucid")
    log.handlers = [_Aside()]
    log.propagate = False
    log.setLevel(logging.INFO)
    try:
        return int(app.main(arguments, prog_name="pellucid", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        return _INTERRUPTED
    except MemoryError:
        say(f"Error: {OutOfMemoryError()}", aside=True)
    except (PellucidError, OSError) as error:
        say(f"Error: {error}", aside=True)
    return 2


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # The numerical libraries read these as they load, which is after this.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and results then never vary
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # cases and slices have the cores already
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may have letters that the console lacks
    gc.set_threshold(50_000)  # importing makes many objects and little garbage
    status = run(sys.argv[1:])
    if "triton" not in sys.modules:  # torch's optimisers load it, and it reports whatever is not collected as a leak
        gc.freeze()  # or Python walks every object again as it exits
    if status == _INTERRUPTED:
        say("Stopped. Finished work is in the cache: run the same command to go on.", aside=True)
        os._exit(status)  # a normal exit would wait for threads that are in the middle of a scan
    sys.exit(status)
