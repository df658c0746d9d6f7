"""Settings as click's options. A command hands those that were given on to its Python twin."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from pellucid.core.errors import UsageError
from pellucid.settings.fields import Option, Typed, options_of

PATH = click.Path(path_type=Path, readable=False)
LONE = ("mask", "point", "roi")

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class Setting(click.Option):
    def __init__(self, *arguments: Any, section: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.section = section


class Command(click.Command):
    """Shows its options by section, and passes on only those that were given."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        shown = [entry for entry in self.get_params(ctx) if isinstance(entry, click.Option)]
        shown.sort(key=lambda entry: isinstance(entry, Setting))
        for title, entries in groupby(shown, lambda entry: getattr(entry, "section", "Options")):
            with formatter.section(title):
                formatter.write_dl([record for entry in entries if (record := entry.get_help_record(ctx))])

    def invoke(self, ctx: click.Context) -> Any:
        ctx.params = {name: value for name, value in ctx.params.items() if value not in (None, (), {})}
        if str(jobs := ctx.params.get("jobs")).isdigit():
            os.environ["OMP_NUM_THREADS"] = str(jobs)  # torch reads it as it loads, which is after this
        return super().invoke(ctx)


command = partial(click.command, cls=Command)


def out(metavar: str, text: str) -> Decorator:
    return click.option("--out", required=True, type=PATH, metavar=metavar, help=text)


def settings(group: type, only: Sequence[str] = (), without: Sequence[str] = ()) -> Decorator:
    wanted = [
        entry
        for entry in options_of(group)
        if entry.typed is not Typed.NEVER and entry.name in (only or [entry.name]) and entry.name not in without
    ]

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for entry in reversed(wanted):
            function = _as_click(entry, group)(function)
        return function

    return decorate


def _as_click(entry: Option, group: type) -> Decorator:
    declare = partial(click.option, cls=Setting, section=group.__doc__)
    if entry.typed is Typed.SWITCH:
        flags = f"{entry.flag}/--no-{entry.flag[2:]}" if getattr(group, entry.name) else entry.flag
        return declare(flags, entry.name, is_flag=True, default=None, help=entry.help)
    if entry.typed is Typed.ONCE:
        return declare(entry.flag, entry.name, metavar=entry.metavar, help=entry.help)
    joined = _pairs if entry.typed is Typed.PAIRS else lambda _, __, values: ",".join(values) or None
    text = f"{entry.help} Repeatable."
    return declare(entry.flag, entry.name, metavar=entry.metavar, help=text, multiple=True, callback=joined)


def _pairs(_: click.Context, option: click.Parameter, entries: Sequence[str]) -> dict[str, str]:
    if nameless := [entry for entry in entries if not entry.rpartition("=")[0]]:
        raise UsageError(f"{option.opts[0]} is '{nameless[0]}'. Write it as NAME=VALUE.")
    pairs: dict[str, str] = {}
    for entry in entries:
        name, value = map(str.strip, entry.rsplit("=", 1))
        takes_lists = (option.metavar or "").endswith("A,B")
        pairs[name] = f"{pairs[name]},{value}" if takes_lists and name in pairs else value
    return pairs
