"""What a user can say about how their data is to be read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pellucid.core.errors import UsageError
from pellucid.core.images import Intensity, Spacing
from pellucid.core.numbers import small_number


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # Pellucid's name to the sheet's own, or to "" for none
    class_map: Mapping[str, str] = field(default_factory=dict)  # the data's name to the one to use
    classes: Sequence[str] = ()  # keep only these; "all" gives every class of a public data set
    series: str | None = None
    spacing: Spacing | None = None
    override_spacing: bool = False
    intensity: Intensity | None = None
    mask: Path | None = None  # for a lone image
    paper_split: bool = False  # give PH2 the concept paper's split


def parse_spacing(text: str) -> Spacing:
    """Between slices, rows and columns, as in 2.5x0.7x0.7; one number serves for all three."""
    bare = re.sub(r"\s*mm", "", text.lower()).strip().strip("()[]").strip()
    parts = re.split(r"\s*[x*;\u00d7]\s*|,?\s+", bare)
    if len(parts) == 1 and bare.count(",") == 2:
        parts = bare.split(",")
    steps = [small_number(part) or 0 for part in parts]
    if len(steps) not in (1, 3) or not all(0 < step < 1000 for step in steps):
        raise UsageError(f"'{text}' is not a spacing. Give millimetres as SLICExROWxCOLUMN, like 2.5x0.7x0.7.")
    between, down, across = steps * (3 // len(steps))
    return between, down, across
