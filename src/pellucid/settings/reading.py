"""What a user can say about how their data is to be read."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pellucid.core.classes import folded
from pellucid.core.errors import UsageError
from pellucid.settings.fields import Typed, option, switch
from pellucid.settings.parsers import names, one_of, texts_by_name, values_by_name

if TYPE_CHECKING:
    from pellucid.core.cases import Point
    from pellucid.core.geometry import Spacing
    from pellucid.core.images import Intensity


def parse_rois(given: str | Sequence[str] | Mapping[object, str]) -> tuple[tuple[str, str], ...]:
    """Each part's label or name in the mask, and the name to use: 1=liver,2=tumour. A bare GTV-1 keeps its own."""
    if isinstance(given, Mapping):
        given = [f"{part}={name}" for part, name in given.items()]
    pairs = []
    entries = given.split(",") if isinstance(given, str) else [str(entry) for entry in given]
    for entry in entries:
        sides = [side.strip() for side in entry.split("=")]
        if len(sides) > 2 or not all(sides):
            raise UsageError(f"--rois is '{given}'. Give labels or names with commas, like 1=liver,2=tumour or GTV-1.")
        pairs.append((sides[0], sides[-1]))
    for side in zip(*pairs, strict=True):
        (name, count), *_ = Counter(map(folded, side)).most_common()
        if count > 1:
            raise UsageError(f"--rois has '{name}' twice. Give each part once, under a name of its own.")
    return tuple(pairs)


def parse_spacing(given: str | float | Iterable[float]) -> Spacing:
    """Between slices, rows and columns, as in 2.5x0.7x0.7; one number serves for all three."""
    from pellucid.core.numbers import small_number  # with NumPy, for which --help should not wait

    text = "x".join(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else str(given)
    bare = re.sub(r"\s*mm", "", text.lower()).strip().strip("()[]").strip()
    parts = re.split(r"\s*[x*;\u00d7]\s*|,?\s+", bare)
    if len(parts) == 1 and bare.count(",") == 2:
        parts = bare.split(",")
    steps = [small_number(part) or 0 for part in parts]
    if len(steps) not in (1, 3) or not all(0 < step < 1000 for step in steps):
        raise UsageError(f"'{text}' is not a spacing. Give millimetres as SLICExROWxCOLUMN, like 2.5x0.7x0.7.")
    between, down, across = steps * (3 // len(steps))
    return between, down, across


def parse_point(given: str | Iterable[float]) -> Point:
    """As in -56.2,86,-116. A comma is a decimal mark where semicolons or spaces part the numbers."""
    from pellucid.core.cases import Point

    text = given if isinstance(given, str) or not isinstance(given, Iterable) else " ".join(map(str, given))
    bare = re.sub(r"\s*mm", "", str(text).lower()).replace("\u2212", "-").strip().strip("()[]").strip()
    parts = re.split(r"\s*;\s*|,?\s+", bare)
    if len(parts) != 3:
        parts = re.split(r"\s*,\s*", bare)
    if len(parts) != 3 or not all(re.fullmatch(r"[-+]?[0-9]+([.,][0-9]*)?(e[-+]?[0-9]{1,2})?", part) for part in parts):
        raise UsageError(f"'{text}' is not a point. Give X,Y,Z in LPS millimetres, like -56.2,86,-116.")
    return Point(*(float(part.replace(",", ".")) for part in parts))


def _intensity(word: str) -> Intensity:
    from pellucid.core.images import Intensity

    return Intensity(one_of(*Intensity)(word))


@dataclass(frozen=True)
class ReadOptions:
    """Reading the data"""

    columns: Mapping[str, str] = option(
        {}, texts_by_name, "OURS=THEIRS", "Use the sheet's own column name, as in path=file.", "--column", Typed.PAIRS
    )
    class_map: Mapping[str, str] = option(
        {}, texts_by_name, "THEIRS=OURS", "Rename one of the data's classes.", "--map-class", Typed.PAIRS
    )
    classes: Sequence[str] = option(
        (), names, "A,B", "Keep only these classes. 'all' gives every class of a public set."
    )
    missing: Mapping[str, tuple[str, ...]] = option(
        {}, values_by_name, "COLUMN=A,B", "In this column, these values mean missing, as in age=999.", typed=Typed.PAIRS
    )
    real: Mapping[str, tuple[str, ...]] = option(
        {}, values_by_name, "COLUMN=A,B", "In this column, these doubtful values are real.", typed=Typed.PAIRS
    )
    series: str | None = option(None, str, "NAME", "Choose a DICOM series by number, UID or description.")
    spacing: Spacing | None = option(None, parse_spacing, "DxHxW", "Millimetres between slices, rows and columns.")
    override_spacing: bool = switch(False, "The headers' spacing is wrong: use the given one.")
    intensity: Intensity | None = option(
        None, _intensity, "KIND", "What the values are: hounsfield, grey or arbitrary."
    )
    rois: tuple[tuple[str, str], ...] = option(
        (), parse_rois, "PART=NAME,...", "Measure these parts of each mask apart, as in 1=liver,2=tumour."
    )
    paper_split: bool = switch(False, "Give PH2 the concept paper's split.")
    mask: Path | None = option(None, Path, "FILE", "The mask of a lone INPUT.")
    point: Point | None = option(
        None, parse_point, "X,Y,Z", "A place in a lone INPUT's lung nodule, in LPS millimetres, in place of a mask."
    )
    roi: str | None = option(None, str, "PART", "The label or name of a lone INPUT's lesion, in its mask.")


@dataclass(frozen=True)
class LoneCovariates:
    """Covariates"""

    set: Mapping[str, str] = option(
        {}, texts_by_name, "NAME=VALUE", "A lone case's covariate, as in age=61.", typed=Typed.PAIRS
    )
