"""Masks that are stored as images: label maps, and 3D Slicer's segmentations."""

import re
from functools import partial
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.images import Photo, Volume
from pellucid.core.regridding import regridded
from pellucid.reading import itk, pictures
from pellucid.reading.alignment import Shape, other_grid, same_grid
from pellucid.reading.geometry import Grid
from pellucid.reading.images import read_grid
from pellucid.reading.mask_values import as_labels, cut_out_of, picture_values
from pellucid.reading.parts import Part
from pellucid.reading.paths import ITK_ENDINGS, PICTURE_ENDINGS, ends_with


def shape_of(image: Volume | Photo) -> Shape:
    return (1, *image.pixels.shape[:2]) if isinstance(image, Photo) else image.voxels.shape


def read_label_map(path: Path, image: Volume | Photo) -> np.ndarray | list[Part]:
    """Labels as (slice, row, column) on the image's grid, or the segments of a file that has them."""
    if ends_with(path, ITK_ENDINGS) and path.is_file():
        layers, fields = itk.read_layers(path)
        if len(layers) > 1 or "Segment0_Name" in fields:
            return _segments(layers, fields, image, path)
        return _labels(layers[0], False, image, path)
    if ends_with(path, PICTURE_ENDINGS) and path.is_file():
        count, pages = pictures.read_pages(path)
        if count == 1:
            (pixels,) = pages
            return _labels(Grid(picture_values(path, pixels)[None]), pictures.is_lossy(path), image, path)
    grid = read_grid(path)
    files = pictures.slice_files(path) if not (grid.affines or grid.sources) and path.is_dir() else []
    if not files:
        return _labels(grid, False, image, path)
    slices = [picture_values(file, next(pictures.read_pages(file)[1])) for file in files]
    return _labels(Grid(np.stack(slices)), pictures.is_lossy(files[0]), image, path)


def _labels(grid: Grid, lossy: bool, image: Volume | Photo, path: Path) -> np.ndarray:
    shape = shape_of(image)
    values = grid.voxels
    to_mask = same_grid(grid, image.geometry, shape, path)
    labels = None
    if to_mask is not None and isinstance(image, Volume) and (values.max() > 1 or values.min() < 0):
        labels = cut_out_of(regridded(values, to_mask, shape), image.voxels, path)
    if labels is None:
        labels = as_labels(values, lossy, path)
        if labels.any():
            to_mask = other_grid(grid, labels, image.geometry, shape, path) if to_mask is None else to_mask
            labels = regridded(labels, to_mask, shape)
    if not labels.any():
        raise InputError(f"{path}: the mask is empty on this image. Draw the region again, or remove the case.")
    return labels


def _segments(layers: list[Grid], fields: dict[str, str], image: Volume | Photo, path: Path) -> list[Part]:
    """Older files have a layer for each segment, and give no layer or label in the header."""

    def draw(layer: int, value: int | None) -> np.ndarray:
        grid = layers[layer]
        shape = shape_of(image)
        inside = (grid.voxels > 0 if value is None else grid.voxels == value).view(np.uint8)
        if not inside.any():
            return np.zeros(shape, bool)
        to_mask = same_grid(grid, image.geometry, shape, path)
        to_mask = other_grid(grid, inside, image.geometry, shape, path) if to_mask is None else to_mask
        return regridded(inside, to_mask, shape).view(np.bool_)

    numbers = sorted(int(found[1]) for key in fields if (found := re.fullmatch("Segment([0-9]+)_Name", key)))
    places = []
    for number in numbers or range(len(layers)):
        layer = fields.get(f"Segment{number}_Layer", str(number if len(layers) > 1 else 0))
        value = fields.get(f"Segment{number}_LabelValue", "")
        if not layer.isdecimal() or int(layer) >= len(layers):
            raise InputError(f"{path}: its segment {number} lies in layer {layer}, which it lacks. Save it again.")
        places.append(
            (fields.get(f"Segment{number}_Name", "").strip(), int(layer), int(value) if value.isdecimal() else None)
        )
    # Each layer counts its labels from 1, so they name the segments only where none repeats.
    values = [value or 0 for _, _, value in places]
    labels = values if len(set(values) - {0}) == len(values) else range(1, len(places) + 1)
    return [
        Part(label, name, partial(draw, layer, value))
        for label, (name, layer, value) in zip(labels, places, strict=True)
    ]
