"""The keyword options that the Python API and the command line share."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import UsageError
from pellucid.core.images import Intensity
from pellucid.reading import data as reading
from pellucid.reading.options import ReadOptions, parse_spacing
from pellucid.reading.refusals import MOST_PIXELS, MOST_VOXELS

log = logging.getLogger("pellucid")

Location = str | PathLike[str]
Data = Location | Cohort
Group = TypeVar("Group")


@dataclass(frozen=True)
class Recipe:
    """What to train. A setting left at None is the preset's."""

    method: str | None = None
    preset: str = "default"
    seed: int = 0
    positive: str | None = None
    sensitivity: float | None = None
    # Contours
    size: str | Sequence[int] | None = None
    head: str | None = None
    region: str | None = None
    # Concepts
    backbone: str | None = None
    masking: str | None = None
    epochs: str | Sequence[int] | None = None
    losses: Mapping[str, float] = field(default_factory=dict)
    word_vectors: Location | None = None
    segmenter: Location | None = None

    def __post_init__(self) -> None:
        one_of("--method", self.method or "contours", ("contours", "concepts"))
        one_of("--preset", self.preset, ("default", "paper"))
        if self.sensitivity is not None and not 0 < self.sensitivity <= 1:
            raise UsageError(f"--sensitivity is {self.sensitivity}. Give a share above 0 and up to 1, like 0.95.")
        if not 0 <= self.seed < 2**31:
            raise UsageError(f"--seed is {self.seed}. Give a whole number from 0 to 2147483647.")


def one_of(option: str, value: str, choices: Sequence[str]) -> str:
    if value not in choices:
        raise UsageError(f"{option} is '{value}'. Choose from: {', '.join(choices)}.")
    return value


def three_numbers(option: str, value: str | Sequence[int], example: str) -> tuple[int, int, int]:
    try:
        first, second, third = map(int, value.lower().replace("x", ",").split(",") if isinstance(value, str) else value)
    except ValueError:
        raise UsageError(f"{option} is '{value}'. Give three whole numbers, like {example}.") from None
    return first, second, third


def checked_size(option: str, value: str | Sequence[int]) -> tuple[int, int, int]:
    size = three_numbers(option, value, "80x150x150")
    if min(size) < 1 or size[1] * size[2] > MOST_PIXELS or math.prod(size) > MOST_VOXELS:
        raise UsageError(f"{option} is '{value}', which is empty or past the limits. Try 80x150x150.")
    return size


def listed(value: str | Sequence[str]) -> list[str]:
    """Names given as a list, or in one text with commas."""
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else list(value)


def take(options: dict[str, Any], group: type[Group]) -> Group:
    """Remove one group's options from the keywords, and build it."""
    names = [entry.name for entry in fields(group)]  # type: ignore[arg-type]
    return group(**{name: options.pop(name) for name in names if name in options})


def take_reading(options: dict[str, Any]) -> ReadOptions:
    if (spacing := options.get("spacing")) is not None:
        options["spacing"] = parse_spacing(
            "x".join(map(str, spacing)) if isinstance(spacing, tuple | list) else str(spacing)
        )
    if options.get("intensity") is not None:
        options["intensity"] = Intensity(one_of("--intensity", options["intensity"], list(Intensity)))
    if options.get("series") is not None:
        options["series"] = str(options["series"])
    if options.get("mask") is not None:
        options["mask"] = Path(options["mask"])
    options["classes"] = listed(options.get("classes") or ())
    return take(options, ReadOptions)


def refuse_unknown(options: Mapping[str, Any]) -> None:
    if options:
        raise UsageError(f"No such option here: {', '.join(options)}. See docs/python.md.")


def take_data(data: Data, options: dict[str, Any]) -> Cohort:
    """A cohort has been read already, so reading options are left for `refuse_unknown`."""
    if isinstance(data, Cohort):
        return data
    if options.get("mask") is not None:
        raise UsageError("--mask goes with one image. For a data set, use a sheet with a 'mask' column.")
    return reading.read_data(Path(data), take_reading(options))


def take_inputs(inputs: Sequence[Data | Case], options: dict[str, Any]) -> Cohort:
    paths = [Path(item) for item in inputs if not isinstance(item, Cohort | Case)]
    if not inputs or 0 < len(paths) < len(inputs):
        raise UsageError("Give one or more paths, or else cohorts and cases.")
    if paths:
        cohort = reading.read_inputs(paths, take_reading(options))
        for note in cohort.notes:
            log.info(note)
        return cohort
    groups = [item.cases if isinstance(item, Cohort) else (item,) for item in inputs if isinstance(item, Cohort | Case)]
    return Cohort(tuple(case for group in groups for case in group))


def read_data(data: Location, preset: str = "default", **options: Any) -> Cohort:
    """List a data set's cases without reading its images. Every function takes the result in place of a path."""
    cohort = take_data(data, options)
    refuse_unknown(options)
    return cohort.for_preset(one_of("--preset", preset, ("default", "paper")))
