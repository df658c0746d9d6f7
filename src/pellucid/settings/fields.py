"""Declaring an option, and turning what a user gave into its typed value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from pellucid.core.errors import UsageError


class Typed(Enum):
    """How an option is written on the command line."""

    ONCE = auto()
    SWITCH = auto()
    REPEATED = auto()
    PAIRS = auto()  # NAME=VALUE, repeated
    NEVER = auto()


@dataclass(frozen=True)
class Option:
    name: str
    flag: str
    parse: Callable[[Any], Any]  # raises ValueError, whose text says what to give instead
    metavar: str
    help: str
    typed: Typed
    default: Any


def option(
    default: Any, parse: Callable[[Any], Any], metavar: str, text: str, flag: str = "", typed: Typed = Typed.ONCE
) -> Any:
    about = {"flag": flag, "parse": parse, "metavar": metavar, "help": text, "typed": typed, "default": default}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=about)
    return field(default=default, metadata=about)


def switch(default: bool, text: str) -> Any:
    return option(default, bool, "", text, typed=Typed.SWITCH)


def options_of(group: type) -> list[Option]:
    return [
        Option(entry.name, **{**entry.metadata, "flag": entry.metadata["flag"] or f"--{entry.name.replace('_', '-')}"})
        for entry in fields(group)
    ]


def parsed[Group](group: type[Group], given: Mapping[str, Any]) -> Group:
    """The group's settings from a function's options. One that is absent or None keeps its default."""
    values = {}
    for entry in options_of(group):
        if (value := given.get(entry.name)) is not None:
            try:
                values[entry.name] = entry.parse(value)
            except ValueError as error:
                raise UsageError(f"{entry.flag} is '{value}'. {error}") from None
            except TypeError, AttributeError:
                raise UsageError(f"{entry.flag} cannot be a {type(value).__name__}. {entry.help}") from None
    return group(**values)


def changed_options(settings: Any) -> list[Option]:
    """Those that differ from their defaults."""
    plain = type(settings)()
    return [
        entry for entry in options_of(type(settings)) if getattr(settings, entry.name) != getattr(plain, entry.name)
    ]
