"""Frames in order along the slice normal, with gaps and duplicates refused."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.reading.dicom.frames import Frame

_SAME_PLACE_MM = 0.01
# Positions are often written with one or two decimals.
_STEP_TOLERANCE = 0.1
_LONGEST_HOLE = 2


@dataclass(frozen=True, eq=False)
class Layout:
    frames: list[Frame]
    affine: np.ndarray | None
    # For uneven slices: where each slice of the even grid lies, counted in frames.
    sampled_at: np.ndarray | None = None
    notes: tuple[str, ...] = ()


def lay_out(frames: list[Frame], source: Path) -> Layout:
    first = frames[0]
    unplaced = [frame for frame in frames if frame.position is None or frame.orientation is None]
    if unplaced and len(frames) > 1:
        raise InputError(f"{unplaced[0].path}: it has no position, so the slices have no order. Export again.")
    spacings = [frame.pixel_spacing for frame in frames if frame.pixel_spacing is not None]
    if spacings and (len(spacings) < len(frames) or not np.allclose(spacings, spacings[0], rtol=1e-3)):
        raise InputError(f"{source}: its slices differ in pixel spacing. Give slices of one reconstruction.")
    orientation = np.array([1.0, 0, 0, 0, 1, 0]) if first.orientation is None else first.orientation
    normal = np.cross(orientation[:3], orientation[3:])
    if abs(np.linalg.norm(normal) - 1) > 0.01:
        raise InputError(f"{first.path}: its ImageOrientationPatient is not valid. Export the series again.")
    positions = np.array([np.zeros(3) if frame.position is None else frame.position for frame in frames])
    order = np.argsort(positions @ normal, kind="stable")
    frames = [frames[at] for at in order]
    positions = positions[order]
    heights = (positions - positions[0]) @ normal
    _refuse_gaps(np.diff(heights), frames, source)
    if not spacings:
        return Layout(frames, None)
    affine = np.eye(4)
    affine[:3, 1] = orientation[3:] * spacings[0][0]
    affine[:3, 2] = orientation[:3] * spacings[0][1]
    affine[:3, 3] = positions[0]
    if len(frames) == 1:
        affine[:3, 0] = normal * (first.thickness or spacings[0][0])
        return Layout(frames, affine)
    heading = (positions[-1] - positions[0]) / heights[-1]
    if np.abs(positions - positions[0] - heights[:, None] * heading).max() > max(spacings[0].max(), 0.1):
        raise InputError(f"{source}: its slices do not lie along one line. Give slices of one acquisition.")
    gaps = np.diff(heights)
    if _alike(gaps.min(), gaps.max()):
        affine[:3, 0] = heading * gaps.mean()
        return Layout(frames, affine)
    step = float(np.quantile(gaps, 0.25, method="lower"))
    affine[:3, 0] = heading * step
    even = np.arange(int(heights[-1] / step + 1e-3) + 1) * step
    note = f"Slices {gaps.min():.2f} to {gaps.max():.2f} mm apart were resampled to {step:.2f} mm."
    return Layout(frames, affine, np.interp(even, heights, np.arange(len(frames))), (note,))


def _alike(one: float, other: float) -> bool:
    return abs(one - other) <= _STEP_TOLERANCE * max(one, other)


def _refuse_gaps(gaps: np.ndarray, frames: list[Frame], source: Path) -> None:
    def between(at: int) -> str:
        return " and ".join(
            frame.path.name + (f" (frame {frame.index + 1})" if frame.index else "") for frame in frames[at : at + 2]
        )

    if (gaps < _SAME_PLACE_MM).any():
        at = int(np.argmax(gaps < _SAME_PLACE_MM))
        raise InputError(
            f"{source}: a slice is duplicated: {between(at)} are 0 mm apart. Remove the copy, or give "
            "one phase of the scan."
        )
    run_numbers = np.cumsum([at > 0 and not _alike(gaps[at - 1], gaps[at]) for at in range(len(gaps))])
    for _, members in groupby(range(len(gaps)), key=run_numbers.__getitem__):
        run = list(members)
        beside = [gaps[at] for at in (run[0] - 1, run[-1] + 1) if 0 <= at < len(gaps)]
        # Two wide gaps in a row are holes only between equal steps; at an end they may be a second run.
        enclosed = len(run) <= _LONGEST_HOLE and len(beside) == 2 and _alike(*beside)
        if beside and (len(run) == 1 or enclosed) and gaps[run[0]] > 1.8 * min(beside):
            if len(beside) == 2 and not enclosed and gaps[run[0]] < 1.8 * max(beside):
                continue  # the step from one run to the next
            raise InputError(
                f"{source}: a slice is missing: {between(run[0])} are {gaps[run[0]]:.4g} mm apart, where the "
                f"step is {max(beside):.4g} mm. Copy the whole series again."
            )
