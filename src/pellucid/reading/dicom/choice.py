"""Which of a folder's frames are the scan."""

from collections.abc import Iterator
from pathlib import Path

from pellucid.core.errors import InputError
from pellucid.reading.dicom.frames import Frame, Series, read_frames
from pellucid.reading.dicom.stacks import FEWEST_SLICES, Stack, are_akin, families, find_stacks, lies_in_line
from pellucid.reading.dicom_marker import is_dicom
from pellucid.reading.paths import entries


def holds_series(folder: Path) -> bool:
    """Whether the DICOM files directly inside are slices, by their UIDs or their places, and not a case each."""
    seen: set[Series] = set()
    slices = []
    for frames in _grey_images(folder):
        if frames[0].series in seen:
            return True
        seen.add(frames[0].series)
        if len(frames) == 1:
            slices += frames
    return any(map(lies_in_line, families(slices)))


def _grey_images(folder: Path) -> Iterator[list[Frame]]:
    for path in entries(folder):
        if path.is_file() and is_dicom(path):
            try:
                frames = read_frames(path)
            except InputError:
                continue  # reported when the case is read
            if frames and not frames[0].series.is_colour:
                yield frames


def choose_series(frames: list[Frame], wanted: str | None, source: Path) -> Stack:
    stacks = find_stacks(frames)
    candidates = stacks if wanted is None else _named(stacks, wanted)
    if not candidates:
        raise InputError(f"{source}: no series matches '{wanted}'. It holds: {_listed(stacks)}.")
    candidates = [stack for stack in candidates if not stack[0].series.is_scout] or candidates
    candidates = [stack for stack in candidates if not stack[0].series.is_screenshot] or candidates
    _refuse_split_series(candidates, source)
    candidates = [stack for stack in candidates if len(stack) >= FEWEST_SLICES] or candidates
    if len(candidates) > 1:
        kind = "phases of one series" if len({stack[0].series.uid for stack in candidates}) == 1 else "series"
        if not all("." in stack[0].series.number for stack in candidates):
            kind = "series"
        raise InputError(
            f"{source}: it holds {len(candidates)} {kind}: {_listed(candidates)}. Choose one by number, UID "
            "or description with --series or a 'series' column, or name its own folder."
        )
    series = candidates[0][0].series
    if series.is_scout and wanted is None:
        raise InputError(f"{source}: it holds only a scout view. Give the folder of the scan itself.")
    if series.is_mosaic:
        raise InputError(
            f"{source}: it is a Siemens mosaic, with many slices tiled in each image. Convert it to NIfTI, as "
            "dcm2niix does, and save the volume to classify."
        )
    return candidates[0]


def _refuse_split_series(stacks: list[Stack], source: Path) -> None:
    """A slice or two that only a UID keeps from the others cannot be passed over as a key image is."""
    for stray in (stack for stack in stacks if len(stack) < FEWEST_SLICES):
        number = stray[0].series.number
        kin = [stack for stack in stacks if stack[0].series.number == number and are_akin(stack[0], stray[0])]
        if len(uids := list(dict.fromkeys(stack[0].series.uid for stack in kin))) > 1:
            raise InputError(
                f"{source}: series {number or '?'} has {len(uids)} series UIDs ({', '.join(uids[:3])}"
                f"{', ...' if len(uids) > 3 else ''}), and their slices do not form one even stack. Copy the whole "
                "series again, or choose a UID with --series."
            )


def _named(stacks: list[Stack], wanted: str) -> list[Stack]:
    def names(stack: Stack) -> set[str]:
        number = stack[0].series.number
        return {number, number.partition(".")[0], *(frame.series.uid for frame in stack)}

    exact = [stack for stack in stacks if wanted in names(stack)]
    if exact or wanted.isdigit():
        return exact
    return [
        stack
        for stack in stacks
        if wanted.casefold() in f"{stack[0].series.description} {stack[0].series.kernel}".casefold()
    ]


def _listed(stacks: list[Stack]) -> str:
    def described(stack: Stack) -> str:
        series = stack[0].series
        words = " ".join(series.description.split()) or series.kernel or series.uid
        return f"series {series.number or '?'} '{words}' ({len(stack)} slices in {stack[0].path.parent.name})"

    return "; ".join(map(described, stacks[:10])) + ("; and more" if len(stacks) > 10 else "")
