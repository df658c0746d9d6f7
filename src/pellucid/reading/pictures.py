"""Picture files: photographs, single slices, TIFF stacks and folders of numbered slices."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from pellucid.core.errors import InputError
from pellucid.core.images import Photo
from pellucid.reading.geometry import Grid
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with, entries
from pellucid.reading.refusals import check_pixels, check_shape, decoding
from pellucid.reading.voxels import SliceStack

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
# Compression and small coloured captions leave some colour in a grey scan.
_GREY_TOLERANCE, _COLOURED_SHARE = 12, 0.02


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    with decoding(path, "a picture"):
        try:
            picture = Image.open(path, formats=_FORMATS)
        except Image.DecompressionBombError as error:
            raise InputError(f"{path}: it is past the limit of 100 megapixels. Downsample it.") from error
        with picture:
            check_pixels(path, picture.height, picture.width)
            yield picture


def upright_pixels(picture: Image.Image) -> np.ndarray:
    """(row, column) for a grey mode, and (row, column, RGB) bytes for any other."""
    picture = ImageOps.exif_transpose(picture)
    if picture.mode in ("L", "F") or picture.mode.startswith("I"):
        values = np.asarray(picture)
        widened_bytes = picture.mode.startswith("I") and values.min() >= 0 and not (values % 257).any()
        return (values // 257).astype(np.uint8) if widened_bytes and values.max() < 65536 else values
    if not picture.has_transparency_data:
        return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
    values = np.asarray(picture.convert("RGBA"))
    return values[..., :3] * (values[..., 3:] > 0)


def is_coloured(pixels: np.ndarray) -> bool:
    if pixels.ndim == 2:
        return False
    stride = max(1, min(pixels.shape[:2]) // 64)
    return bool((np.ptp(pixels[::stride, ::stride], axis=2) > _GREY_TOLERANCE).mean() > _COLOURED_SHARE)


def page_count(picture: Image.Image) -> int:
    """Only a TIFF's further pages can be slices, and a smaller second page is a thumbnail."""
    count: int = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
    if count == 1:
        return 1
    size = picture.size
    picture.seek(1)
    is_stack = picture.size == size
    picture.seek(0)
    return count if is_stack else 1


def read_picture_photo(path: Path) -> Photo:
    with open_picture(path) as picture:
        if page_count(picture) > 1:
            raise InputError(f"{path}: it is a stack of slices, and this model reads one photograph.")
        pixels = upright_pixels(picture)
        if pixels.dtype != np.uint8:
            pixels = np.rint(np.clip(pixels / max(float(pixels.max()), 1e-9), 0, 1) * 255).astype(np.uint8)
        return Photo(pixels if pixels.ndim == 3 else np.dstack([pixels] * 3))


def slice_files(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if ends_with(path, PICTURE_ENDINGS) and path.is_file()]


def slice_numbers(files: list[Path]) -> list[int] | None:
    """The slices' numbers, if the names differ in their last number alone."""
    parts = [re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", path.stem.casefold()) for path in files]
    if len({part and (part[1], part[3]) for part in parts}) != 1 or parts[0] is None:
        return None
    return [int(part[2]) for part in parts if part]


def read_slice_folder(folder: Path) -> Grid:
    files = slice_files(folder)
    numbers = slice_numbers(files) if len(files) > 1 else [0]
    if numbers is None:
        raise InputError(f"{folder}: its pictures' names give no slice order. Name them 1, 2, 3 and so on.")
    steps = np.diff(numbers)
    for at in np.flatnonzero((steps == 0) | (steps != min(steps, default=1))):
        raise InputError(
            f"{folder}: a slice is missing or doubled between {files[at].name} and {files[at + 1].name}. "
            "Export the slices again."
        )
    grid = _stack(folder, len(files), (_first_page(path) for path in files))
    return Grid(grid.voxels, acquisition=grid.acquisition, notes=(*grid.notes, _stacked_note(len(files))))


def _stacked_note(count: int) -> str:
    return f"Read {count} pictures as the slices of one scan."


def read_picture_grid(path: Path) -> Grid:
    with open_picture(path) as picture:
        count = page_count(picture)
        check_shape(path, (count, picture.height, picture.width))
        return _stack(path, count, _pages(picture, count, path))


def _first_page(path: Path) -> tuple[Path, np.ndarray]:
    with open_picture(path) as picture:
        return path, upright_pixels(picture)


def _pages(picture: Image.Image, count: int, path: Path) -> Iterator[tuple[Path, np.ndarray]]:
    for page in range(count):
        picture.seek(page)
        check_pixels(path, picture.height, picture.width)
        yield path, upright_pixels(picture)


def _stack(source: Path, count: int, slices: Iterator[tuple[Path, np.ndarray]]) -> Grid:
    stack, size, coloured = SliceStack((0,)), (0, 0), False
    for index, (path, pixels) in enumerate(slices):
        if index == 0:
            size = pixels.shape[:2]
            check_shape(source, (count, *size))
            stack = SliceStack((count, *size))
        if pixels.shape[:2] != size:
            raise InputError(f"{path}: slice {index + 1} is not the size of the first. Give slices of one scan.")
        if pixels.ndim == 3:
            coloured = coloured or is_coloured(pixels)
            pixels = ((pixels.sum(axis=2, dtype=np.uint16) + 1) // 3).astype(np.uint8)
        stack.add(pixels[None], path)
    if coloured:
        return Grid(stack.voxels, acquisition={"colour": "yes"}, notes=("The colours were averaged to grey.",))
    return Grid(stack.voxels)
