"""The parts of a mask file, and how a user picks one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError

_MOST_LISTED = 40


@dataclass(frozen=True, eq=False)
class Part:
    """A label, segment or structure. It is drawn only when asked for, as a file may hold a hundred."""

    label: int
    name: str  # blank in a label map
    draw: Callable[[], np.ndarray]  # a boolean mask on the image's grid

    def __str__(self) -> str:
        return f"{self.label} '{self.name}'" if self.name else str(self.label)


def listed(parts: Sequence[Part]) -> str:
    more = f" and {len(parts) - _MOST_LISTED} more" if len(parts) > _MOST_LISTED else ""
    return ", ".join(map(str, parts[:_MOST_LISTED])) + more


def picked(parts: Sequence[Part], wanted: str, path: Path) -> np.ndarray:
    """The mask of the part with this name, in any letter case, or else with this label."""
    wanted = wanted.strip()
    matches = (
        [part for part in parts if part.name and part.name == wanted]
        or [part for part in parts if part.name and part.name.casefold() == wanted.casefold()]
        or [part for part in parts if str(part.label) == wanted.removesuffix(".0").lstrip("0")]
    )
    if len(matches) > 1:
        raise InputError(f"{path}: several parts are called '{wanted}': {listed(matches)}. Choose one by its number.")
    if not matches:
        raise InputError(f"{path}: it has no part '{wanted}'. Choose among those that it has: {listed(parts)}.")
    return drawn(matches[0], parts, path)


def drawn(part: Part, parts: Sequence[Part], path: Path) -> np.ndarray:
    inside = part.draw()
    if not inside.any():
        raise InputError(
            f"{path}: its part {part} is empty on this image. Draw it again, or choose among: {listed(parts)}."
        )
    return inside
