"""From the arguments of a public function to settings and cohorts."""

import inspect
import logging
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, get_args, get_type_hints

from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import OutOfMemoryError, UsageError
from pellucid.core.tables import Frame
from pellucid.reading.data import read_data, read_inputs
from pellucid.reading.merging import merge_cohorts
from pellucid.settings.fields import Option, changed_options, options_of, parsed
from pellucid.settings.reading import ReadOptions
from pellucid.workflows.keywords import Data, Input, Location, Sheet

log = logging.getLogger("pellucid")

Given = Mapping[str, Any]
"""A public function's options, by name."""


def public[**Parameters, Result](
    *groups: type,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Spell out a function's `**options` for help(), from these settings, and make a mistaken call a PellucidError."""
    options = {entry.name: entry for group in groups for entry in options_of(group)}

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        signature = _spelt_out(inspect.signature(function), options)

        @wraps(function)
        def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            try:
                signature.bind(*arguments, **keywords)
            except TypeError as error:
                raise UsageError(f"{function.__name__}(): {error}. See help(), or docs/python.md.") from None
            try:
                return function(*arguments, **keywords)
            except MemoryError as error:
                raise OutOfMemoryError from error

        lines = [f"    {name}: {options[name].help}" for name in signature.parameters if name in options]
        checked.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Options:", *lines])
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked

    return decorate


def _spelt_out(signature: inspect.Signature, options: Mapping[str, Option]) -> inspect.Signature:
    *named, rest = signature.parameters.values()
    (keywords,) = get_args(rest.annotation)
    types = get_type_hints(keywords)
    for name in sorted(types, key=list(options).index):
        named.append(inspect.Parameter(name, rest.KEYWORD_ONLY, default=options[name].default, annotation=types[name]))
    return signature.replace(parameters=named)


def as_path(location: Location) -> Path:
    if not isinstance(location, str | PathLike):
        raise UsageError(f"Expected a path, and got a {type(location).__name__}. See docs/python.md.")
    return Path(location)


def as_sheet(sheet: Sheet) -> Path | Frame:
    return sheet if isinstance(sheet, Frame) else as_path(sheet)


def cohort_from(data: Data, given: Given, labelled: bool = True) -> Cohort:
    reading = parsed(ReadOptions, given)
    if isinstance(data, Cohort):
        _refuse_reading(reading)
        return data
    return read_data(as_sheet(data), reading, labelled)


def cohort_from_inputs(inputs: Iterable[Input | Iterable[Input]], given: Given) -> Cohort:
    reading = parsed(ReadOptions, given)
    items = [item for entry in inputs for item in _unpacked(entry)]
    paths = [as_sheet(item) for item in items if not isinstance(item, Cohort | Case)]
    if not items or 0 < len(paths) < len(items):
        raise UsageError("Give one or more paths, or else cohorts and cases.")
    if paths:
        cohort = read_inputs(paths, reading)
        for note in cohort.notes:
            log.info(note)
        return cohort
    _refuse_reading(reading)
    return merge_cohorts(
        [item if isinstance(item, Cohort) else Cohort((item,), image_names=tuple(item.images)) for item in items]
    )


def _unpacked(entry: Any) -> Iterable[Any]:
    return entry if isinstance(entry, Iterable) and not isinstance(entry, str | bytes | Frame) else [entry]


def _refuse_reading(reading: ReadOptions) -> None:
    if changed := changed_options(reading):
        raise UsageError(f"'{changed[0].name}' is for reading a path, and these cases are read. Give it to read_data.")
