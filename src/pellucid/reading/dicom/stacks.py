"""Frames sorted into stacks. UIDs and numbers suggest a stack, and the slices' positions have the last word."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pellucid.reading.dicom.frames import Frame

FEWEST_SLICES = 3
Stack = list[Frame]


def find_stacks(frames: list[Frame]) -> list[Stack]:
    """Frames of one series and one orientation: some scanners file a scout under the scan's own UID."""
    stacks = []
    for family in families(frames):
        by_uid = _grouped(family, [(frame.series.uid or frame.series, frame.series.number) for frame in family])
        numbered = {stack[0].series.number for stack in by_uid if len(stack) >= FEWEST_SLICES}
        # Anonymisers and archives give new UIDs to some slices, or to each.
        if len(by_uid) > 1 and len(numbered) < 2 and lies_in_line(family) and _is_even(heights(family)):
            stacks.append(family)
            continue
        for same_number in _grouped(family, [frame.series.number for frame in family]):
            parts = _grouped(same_number, [frame.series.uid or frame.series for frame in same_number])
            is_one = len(parts) > 1 and lies_in_line(same_number) and _is_even(heights(same_number))
            stacks += [same_number] if is_one else parts
    return [phase for stack in stacks for phase in _phases(stack)]


def families(frames: list[Frame]) -> list[Stack]:
    """Frames of one size and orientation, whatever their series."""
    found: list[Stack] = []
    for frame in frames:
        home = next((family for family in found if are_akin(family[0], frame)), None)
        if home is None:
            found.append([frame])
        else:
            home.append(frame)
    return found


def are_akin(first: Frame, second: Frame) -> bool:
    one = first.series
    other = second.series
    if (one.size, one.is_scout) != (other.size, other.is_scout):
        return False
    if one.uid != other.uid and (one.modality, one.kernel, first.patient_key) != (
        other.modality,
        other.kernel,
        second.patient_key,
    ):
        return False
    if first.orientation is None or second.orientation is None:
        return one.uid == other.uid
    return bool(np.abs(first.orientation - second.orientation).max() < 0.01)


def heights(frames: Stack) -> np.ndarray:
    """Each frame's distance along the normal, for frames that all have a place."""
    orientation = np.asarray(frames[0].orientation)
    return np.array([frame.position for frame in frames]) @ np.cross(orientation[:3], orientation[3:])


def _are_placed(frames: Stack) -> bool:
    return all(frame.position is not None and frame.orientation is not None for frame in frames)


def lies_in_line(frames: Stack) -> bool:
    """At three or more places along one line, as no cases of different patients do."""
    if not _are_placed(frames) or len(np.unique(heights(frames).round(2))) < FEWEST_SLICES:
        return False
    along = heights(frames)
    positions = np.array([frame.position for frame in frames])
    low = along.argmin()
    high = along.argmax()
    line = positions[low] + np.outer((along - along[low]) / np.ptp(along), positions[high] - positions[low])
    return bool(np.abs(positions - line).max() < 0.5)


def _is_even(along: np.ndarray) -> bool:
    """Within a tenth of the step, or the rounding of positions to one decimal."""
    gaps = np.diff(np.sort(along))
    return bool(gaps.min() > 0.01 and np.ptp(gaps) <= max(0.1 * gaps.max(), 0.11))


def _grouped(frames: Stack, keys: Sequence[Hashable]) -> list[Stack]:
    groups: dict[Hashable, Stack] = {}
    for frame, key in zip(frames, keys, strict=True):
        groups.setdefault(key, []).append(frame)
    return list(groups.values())


def _phases(stack: Stack) -> list[Stack]:
    """Passes over the same stretch of the patient, numbered 2.1, 2.2 and so on within series 2."""
    if len(stack) < 2 * FEWEST_SLICES or not _are_placed(stack):
        return [stack]
    for passes in _possible_passes(stack):
        if len(passes) < 2 or min(map(len, passes)) < FEWEST_SLICES:
            continue
        spans = sorted((along.min(), along.max()) for along in map(heights, passes))
        if any(
            min(end, last) - start > 0.5 * min(end - first, last - start)
            for (first, end), (start, last) in pairwise(spans)
        ):
            return [
                [replace(frame, series=replace(frame.series, number=f"{frame.series.number}.{at}")) for frame in frames]
                for at, frames in enumerate(passes, start=1)
            ]
    return [stack]


def _possible_passes(stack: Stack) -> Iterator[list[Stack]]:
    along = heights(stack)
    gaps = np.diff(np.sort(along))
    is_even = _is_even(along)
    if is_even and 0 < (stack[0].thickness or 0) <= 1.1 * gaps.min():
        return  # slices that abut are one volume, even where MRI took the odd ones first
    for tag in range(len(stack[0].phase)):
        ordered = sorted(stack, key=lambda frame: (len(frame.phase[tag]), frame.phase[tag]))
        yield _grouped(ordered, [frame.phase[tag] for frame in ordered])
    if is_even:
        return
    # With no tag to tell them, passes show where the numbering turns back, or where two gaps alternate.
    untagged = []
    if len({(frame.source.instance_number, frame.index) for frame in stack}) == len(stack):
        ordered = sorted(stack, key=lambda frame: (frame.source.instance_number or 0, frame.index))
        steps = np.diff(heights(ordered))
        untagged.append(_grouped(ordered, [0, *np.cumsum(steps * np.median(steps) <= 0).tolist()]))
    if gaps.min() > 0.01:
        ordered = [stack[at] for at in along.argsort()]
        untagged.append([ordered[::2], ordered[1::2]])
    for passes in untagged:
        if all(len(frames) >= FEWEST_SLICES and _is_even(heights(frames)) for frames in passes):
            yield passes
