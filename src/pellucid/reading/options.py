"""What a user can say about how their data is to be read."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pellucid.core.classes import folded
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
    roi: str | None = None  # for a lone image: its lesion's label or name in the mask
    rois: tuple[tuple[str, str], ...] = ()  # as `parse_rois` gives them
    paper_split: bool = False  # give PH2 the concept paper's split


def parse_rois(text: str) -> tuple[tuple[str, str], ...]:
    """Each part's label or name in the mask, and the name to use: 1=liver,2=tumour. A bare GTV-1 keeps its own."""
    pairs = []
    for entry in text.split(","):
        sides = [side.strip() for side in entry.split("=")]
        if len(sides) > 2 or not all(sides):
            raise UsageError(f"--rois is '{text}'. Give labels or names with commas, like 1=liver,2=tumour or GTV-1.")
        pairs.append((sides[0], sides[-1]))
    for names in zip(*pairs, strict=True):
        (name, count), *_ = Counter(map(folded, names)).most_common()
        if count > 1:
            raise UsageError(f"--rois has '{name}' twice. Give each part once, under a name of its own.")
    return tuple(pairs)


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
