"""Which of a folder's frames are the scan."""

from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.reading.dicom.frames import Frame

_FEWEST_SLICES = 3


def choose_series(frames: list[Frame], wanted: str | None, source: Path) -> list[Frame]:
    stacks = _stacks(frames)
    if not stacks:
        raise InputError(f"{source}: it holds no image. Give a scan, a picture or a folder of slices.")
    candidates = stacks if wanted is None else _named(stacks, wanted)
    if not candidates:
        raise InputError(f"{source}: no series matches '{wanted}'. It holds: {_listed(stacks)}.")
    candidates = [stack for stack in candidates if not stack[0].series.is_scout] or candidates
    candidates = [stack for stack in candidates if not stack[0].series.is_screenshot] or candidates
    candidates = [stack for stack in candidates if len(stack) >= _FEWEST_SLICES] or candidates
    if len(candidates) > 1:
        raise InputError(
            f"{source}: it holds {len(candidates)} series: {_listed(candidates)}. Choose one by number, UID "
            "or description with --series or a 'series' column, or name its own folder."
        )
    if candidates[0][0].series.is_scout and wanted is None:
        raise InputError(f"{source}: it holds only a scout view. Give the folder of the scan itself.")
    return candidates[0]


def _stacks(frames: list[Frame]) -> list[list[Frame]]:
    """Frames of one series and one orientation: some scanners file a scout under the scan's own UID."""
    stacks: list[list[Frame]] = []
    for frame in frames:
        home = next((stack for stack in stacks if _belong_together(stack[0], frame)), None)
        if home is None:
            stacks.append([frame])
        else:
            home.append(frame)
    return stacks


def _belong_together(first: Frame, second: Frame) -> bool:
    one, other = first.series, second.series
    if (one.uid, one.number, one.size, one.is_scout) != (other.uid, other.number, other.size, other.is_scout):
        return False
    if not one.uid and one != other:
        return False
    if first.orientation is None or second.orientation is None:
        return True
    return bool(np.abs(first.orientation - second.orientation).max() < 0.01)


def _named(stacks: list[list[Frame]], wanted: str) -> list[list[Frame]]:
    exact = [stack for stack in stacks if wanted in (stack[0].series.uid, stack[0].series.number)]
    if exact or wanted.isdigit():
        return exact
    return [
        stack
        for stack in stacks
        if wanted.casefold() in f"{stack[0].series.description} {stack[0].series.kernel}".casefold()
    ]


def _listed(stacks: list[list[Frame]]) -> str:
    def described(stack: list[Frame]) -> str:
        series = stack[0].series
        words = " ".join(series.description.split()) or series.kernel or series.uid
        return f"series {series.number or '?'} '{words}' ({len(stack)} slices in {stack[0].path.parent.name})"

    return "; ".join(map(described, stacks[:10])) + ("; and more" if len(stacks) > 10 else "")
