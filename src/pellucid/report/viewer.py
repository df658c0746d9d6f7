"""What templates/viewer.js shows: a scan or a photograph, and each piece of evidence's place in it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.explanation import NOT_RULED_OUT, Evidence
from pellucid.core.places import Heatmap, Picture
from pellucid.report.frames import LONGEST_DETAIL, address_of, frame_addresses
from pellucid.report.marks import UNITS, layer_of, map_outlines, path_of, shadow_of
from pellucid.report.narrative import runs_in_words

WINDOWS = {"Lung": (-1350, 150), "Soft tissue": (-160, 240), "Bone": (-500, 1300)}
_TOWARDS = ("RL", "AP", "FH")  # each of the patient's axes, from its low end to its high
_MARKS_BUDGET = 2_600_000  # characters, shared among the evidence
_CLEAR_MAP = "The solid line holds where the model finds this most, and the dotted line a trace of it."
_FAINT_MAP = "No place shows this clearly. The dotted line holds a trace of it."
_BLANK_MAP = "No one place shows this, so nothing is drawn."
_SMALL_FRAME = 200
_THUMBNAIL = 320
_LUNG_BELOW_HU = -500
_LEAST_LUNG_SHARE = 0.1


def picture_data(picture: Picture) -> dict[str, Any]:
    if picture.detail is None:
        frames, loss = frame_addresses(picture.frames)
    else:
        frames, loss = {0: address_of(picture.detail, quality=88, longest=LONGEST_DETAIL)}, ""
    height, width = next(iter(picture.frames.values())).shape[:2]
    left, top = picture.origin
    down, across = picture.pixel_mm or (1, 1)
    whole = (left, top, left + width, top + height)
    return {
        "photo": picture.geometry is None,
        "bounds": [edge * UNITS for edge in whole],
        "focus": [edge * UNITS for edge in picture.focus or whole],
        "stretch": down / across,
        "unitMm": picture.pixel_mm and across / UNITS,
        "depth": picture.depth,
        "frames": frames,
        "labels": {at: _slice_label(picture, at) for at in picture.frames},
        "region": {at: path_of(found, True, _tolerance(picture)) for at, found in picture.region.items()},
        "sides": _sides(picture),
        "overview": _overview(picture),
        "notes": [note for note in (picture.caption, loss) if note],
        **_windows(picture),
    }


def places_data(evidence: Sequence[Evidence], picture: Picture) -> list[dict[str, Any]]:
    """The weightiest first. What one leaves of its share of the budget passes to the rest."""
    entries = []
    budget = _MARKS_BUDGET
    for number, item in enumerate(evidence):
        place = item.place
        entry: dict[str, Any] = {"layers": {}, "shares": None, "caption": "It has no place in the image."}
        if item.is_absent:
            entry["caption"] = "The model reads this as absent, so nothing is drawn."
        elif isinstance(place, Heatmap):
            strong, faint = map_outlines(place)
            strong = "" if item.concept and item.call == NOT_RULED_OUT else strong
            caption = _CLEAR_MAP if strong else _FAINT_MAP if faint else _BLANK_MAP
            entry |= {"layers": {0: (strong, "", faint)}, "caption": caption}
        elif place is not None:
            entry = _drawing_data(place, picture, budget // min(len(evidence) - number, 3))
            budget -= sum(len(path) for layer in entry["layers"].values() for path in layer)
        entries.append(entry)
    return entries


def _drawing_data(drawing: Drawing, picture: Picture, budget: int) -> dict[str, Any]:
    marked = {int(at) for at, _ in drawing.marks()}
    layers: dict[int, tuple[str, str]] = {}
    for at in sorted(marked & picture.frames.keys(), key=lambda at: -drawing.slice_shares[at]):
        if budget <= 0 and layers:
            break
        layers[at] = layer_of(drawing, at, _tolerance(picture))
        budget -= sum(map(len, layers[at]))
    missing = [at + 1 for at in sorted({*drawing.undrawn(), *(marked - layers.keys())})]
    return {
        "layers": layers,
        "shares": drawing.slice_shares.round(5).tolist(),
        "lengths": {at: [_length(ends, picture) for ends in found] for at, found in drawing.calipers.items()},
        "caption": drawing.caption,
        "shadow": shadow_of(drawing) if picture.depth > 1 else "",
        "missing": f"It is also in slices {runs_in_words(missing)}, where this page does not draw it."
        if missing
        else "",
    }


def _length(ends: np.ndarray, picture: Picture) -> dict[str, Any]:
    """A caliper's, with its two ends."""
    length = np.linalg.norm((ends[1] - ends[0])[::-1] * (picture.pixel_mm or 1))
    return {
        "ends": ((ends + 0.5) * UNITS).round().tolist(),
        "text": f"{length:.1f} {'mm' if picture.pixel_mm else 'px'}",
    }


def thumbnail(picture: Picture | None) -> str:
    """The middle of the region, as a data address."""
    if picture is None:
        return ""
    numbers = sorted(picture.region.keys() & picture.frames.keys() or picture.frames)
    frame = picture.frames[numbers[len(numbers) // 2]]
    if picture.focus:
        left, top, right, bottom = np.maximum(np.subtract(picture.focus, picture.origin * 2), 0).round().astype(int)
        frame = frame[top:bottom, left:right]
    if picture.hounsfield is not None:
        frame = np.interp(picture.hounsfield[frame], WINDOWS[_windows(picture)["window"]], (0, 255)).astype(np.uint8)
    return address_of(frame, quality=88, longest=_THUMBNAIL)


def _tolerance(picture: Picture) -> float:
    return 0.0 if max(next(iter(picture.frames.values())).shape[:2]) <= _SMALL_FRAME else 0.45


def _slice_label(picture: Picture, at: int) -> str:
    geometry = picture.geometry
    parts = [f"Slice {at + 1} of {picture.depth}"] if picture.depth > 1 else []
    if geometry and (source := geometry.source_of(at)):
        parts += [f"DICOM image {source.instance_number}"] if source.instance_number is not None else []
        parts += [f"frame {source.frame}"] if source.frame else []
    if geometry and geometry.has_orientation:
        height, width = picture.frames[at].shape
        middle = geometry.to_patient((at, picture.origin[1] + (height - 1) / 2, picture.origin[0] + (width - 1) / 2))
        axis = geometry.across_slices
        parts.append(f"{'xyz'[axis]} = {middle[axis]:.1f} mm")
    return ", ".join(parts)


def _sides(picture: Picture) -> list[str] | None:
    """The letters at the top and bottom, at the left and right, and beyond the first and last slices."""
    if picture.geometry is None or not picture.geometry.has_orientation:
        return None
    letters: list[str] = []
    for direction in picture.geometry.affine[:3, [1, 2, 0]].T:
        axis = int(np.abs(direction).argmax())
        letters += _TOWARDS[axis] if direction[axis] > 0 else _TOWARDS[axis][::-1]
    return letters


def _windows(picture: Picture) -> dict[str, Any]:
    """Each window's brightness for every byte, and the one to start in."""
    if picture.hounsfield is None:
        return {"windows": {}, "window": None}
    frames = list(picture.frames.values())
    middle = picture.hounsfield[frames[len(frames) // 2]]
    return {
        "windows": _brightnesses(tuple(picture.hounsfield.tolist())),
        "window": "Lung" if (middle < _LUNG_BELOW_HU).mean() > _LEAST_LUNG_SHARE else "Soft tissue",
    }


@cache
def _brightnesses(hounsfield: tuple[float, ...]) -> dict[str, str]:
    return {
        name: " ".join(f"{level:.3f}" for level in np.clip(np.subtract(hounsfield, low) / (high - low), 0, 1))
        for name, (low, high) in WINDOWS.items()
    }


def _overview(picture: Picture) -> dict[str, Any] | None:
    """Across the slices, averaged through the middle half of what is shown first."""
    numbers = sorted(picture.frames)
    geometry = picture.geometry
    if len(numbers) < 2 or geometry is None:
        return None
    top, bottom = (
        np.subtract(picture.focus[1::2], picture.origin[1]) if picture.focus else (0, len(picture.frames[numbers[0]]))
    )
    rows = slice(int(top + (bottom - top) / 4), int(bottom - (bottom - top) / 4) + 1)
    lines = np.array([picture.frames[at][rows].mean(axis=0) for at in numbers])
    nearest = np.abs(np.arange(numbers[-1], numbers[0] - 1, -1)[:, None] - numbers).argmin(axis=1)
    spacing = geometry.spacing
    return {
        "image": address_of(np.rint(lines[nearest]).astype(np.uint8)),
        "sliceUnits": spacing and UNITS * spacing[0] / spacing[2],
        "title": "Coronal overview" if geometry.plane == "axial" else "Overview across the slices",
    }
