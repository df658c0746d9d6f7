"""Masks of any format, as named regions or as labels on their image's grid."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from pellucid.core.cases import ImageFile, Point
from pellucid.core.errors import FailureKind, InputError, failing_as
from pellucid.core.images import Photo, Volume
from pellucid.core.regions import LESION, Regions
from pellucid.reading.images import may_be_dicom, require_file
from pellucid.reading.label_maps import read_label_map, shape_of
from pellucid.reading.parts import Part, drawn, listed, picked
from pellucid.reading.pieces import picked_piece, split_pick


@failing_as(FailureKind.MASK)
def read_regions(
    path: Path, image: Volume | Photo, roi: str | None = None, rois: Mapping[str, str] | None = None
) -> Regions:
    """`roi` picks the lesion by label or name, and `rois` maps labels or names to the regions' names.

    With neither, the lesion is all of a label map, or the one part of a file that names its parts.
    """
    stored = _read(path, image)
    roi, piece = split_pick(roi or "")
    wanted = [*([(roi, LESION)] if roi else []), *(rois or {}).items()]
    masks: dict[str, np.ndarray] = {}
    if wanted:
        parts = stored if isinstance(stored, list) else _label_parts(stored)
        for key, name in wanted:
            inside = picked(parts, key, path)
            masks[name] = masks[name] | inside if name in masks else inside
    else:
        masks[LESION] = _only_part(stored, path) if isinstance(stored, list) else _any_label(stored, path)
    if piece:
        masks[LESION] = picked_piece(masks[LESION], piece, path)
    return Regions({name: _shaped(inside, image) for name, inside in masks.items()}, image.geometry)


@failing_as(FailureKind.MASK)
def read_mask(file: ImageFile, image: Volume | Photo) -> Regions | None:
    """The regions that the user gave for this image, if any."""
    if isinstance(file.mask, Point):
        from pellucid.reading.points import outline_at

        return Regions({LESION: outline_at(file.mask, image, file.path)}, image.geometry)
    return read_regions(file.mask, image, file.roi, dict(file.rois) or None) if file.mask else None


@failing_as(FailureKind.MASK)
def read_labels(path: Path, image: Volume | Photo) -> np.ndarray:
    """Each voxel's label, or the number of its segment or structure, with 0 outside."""
    stored = _read(path, image)
    if not isinstance(stored, list):
        return _shaped(stored, image)
    labels = np.zeros(shape_of(image), np.min_scalar_type(max(part.label for part in stored)))
    for part in stored:
        inside = part.draw()
        if labels[inside].any():
            raise InputError(f"{path}: its part {part} overlaps another, so it is no label map. Remove the overlap.")
        labels[inside] = part.label
    return _shaped(labels, image)


def _read(path: Path, image: Volume | Photo) -> np.ndarray | list[Part]:
    require_file(path)
    if may_be_dicom(path):
        from pellucid.reading.dicom.outlines import read_outlines

        if (parts := read_outlines(path, image)) is not None:
            return parts
    return read_label_map(path, image)


def _shaped(values: np.ndarray, image: Volume | Photo) -> np.ndarray:
    return np.ascontiguousarray(values[0] if isinstance(image, Photo) else values)


def _label_parts(labels: np.ndarray) -> list[Part]:
    found = np.unique(np.concatenate([np.unique(part[part > 0]) for part in labels]))
    return [Part(label, "", partial(np.equal, labels, label)) for label in found.tolist()]


def _any_label(labels: np.ndarray, path: Path) -> np.ndarray:
    if 0 < labels.min() < labels.max():
        raise InputError(
            f"{path}: no part of the mask is 0 or black, so it has no outside. Save its background as 0, or choose "
            f"with --roi or a 'roi' column among its labels: {listed(_label_parts(labels))}."
        )
    return labels > 0


def _only_part(parts: list[Part], path: Path) -> np.ndarray:
    if len(parts) > 1:
        raise InputError(
            f"{path}: it holds {len(parts)} parts: {listed(parts)}. Choose with --roi, --rois or a 'roi' column."
        )
    return drawn(parts[0], parts, path)
