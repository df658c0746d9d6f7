"""Picture files: photographs, single slices, TIFF stacks and folders of numbered slices."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps
from PIL.PngImagePlugin import PngImageFile

from pellucid.core.errors import InputError
from pellucid.core.images import Photo
from pellucid.reading.geometry import Grid
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with, entries
from pellucid.reading.refusals import check_pixels, check_shape, decoding
from pellucid.reading.voxels import SliceStack, colour_bytes, narrowed, upright

_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
_TIFF_MARKERS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Compression and small coloured captions leave some colour in a grey scan.
_GREY_TOLERANCE = 12
_COLOURED_SHARE = 0.02
STRONGEST_TINT = 32  # of a grey scan that was shown in sepia or in blue

# We have a limit of our own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def _marker(path: Path) -> bytes:
    """A picture's first bytes, which tell its format better than its ending does."""
    with decoding(path, "a picture"), path.open("rb") as file:
        return file.read(16)


def is_lossy(path: Path) -> bool:
    marker = _marker(path)
    return marker.startswith(b"\xff\xd8") or marker[4:8] == b"ftyp" or marker[8:] == b"WEBPVP8 "


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    formats: tuple[str, ...] = _FORMATS
    if _marker(path)[4:8] == b"ftyp":
        import pi_heif

        pi_heif.register_heif_opener()
        formats = ("HEIF",)
    with decoding(path, "a picture"):
        try:
            picture = Image.open(path, formats=formats)
        except Image.DecompressionBombError as error:
            raise InputError(f"{path}: it is past the limit of 100 megapixels. Downsample it.") from error
        with picture:
            check_pixels(path, picture.height, picture.width)
            yield picture


def upright_pixels(picture: Image.Image) -> np.ndarray:
    """(row, column) for a grey mode, and (row, column, RGB) bytes for any other."""
    if isinstance(picture, PngImageFile) and picture.tile and picture.tile[0][3] in ("RGB;16B", "RGBA;16B", "LA;16B"):
        # Pillow would keep each value's high byte alone.
        deep = cv2.imdecode(np.fromfile(picture.filename, np.uint8), cv2.IMREAD_UNCHANGED)
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)  # which also refuses a damaged file
        assert deep is not None
        return _plain(upright(np.dstack([deep[..., 2::-1], deep[..., 3:]]), orientation))
    picture.load()  # which already turns a TIFF upright
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode in ("L", "F") or picture.mode.startswith("I"):
        return _plain(np.asarray(picture))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    return _plain(np.asarray(picture if picture.mode == mode else picture.convert(mode)))


def _plain(pixels: np.ndarray) -> np.ndarray:
    """Grey values of any depth, or colours as bytes. What is clear is black."""
    if pixels.ndim == 3 and pixels.shape[2] > 3:
        pixels = pixels[..., :3] * (pixels[..., 3:4] > 0)
    pixels = narrowed(pixels)
    return colour_bytes(pixels) if pixels.ndim == 3 and pixels.dtype != np.uint8 else pixels


def is_coloured(pixels: np.ndarray, tolerance: int = _GREY_TOLERANCE) -> bool:
    if pixels.ndim == 2:
        return False
    stride = max(1, min(pixels.shape[:2]) // 64)
    channels = pixels[::stride, ::stride].transpose(2, 0, 1).copy()
    return bool(np.count_nonzero(np.ptp(channels, axis=0) > tolerance) > _COLOURED_SHARE * channels[0].size)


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


def read_pages(path: Path) -> tuple[int, Iterator[np.ndarray]]:
    """The count of a file's pages, and each one's upright pixels."""
    if _marker(path).startswith(_TIFF_MARKERS):
        from pellucid.reading.tiff import read_tiff

        if (found := read_tiff(path)) is not None:
            return found[0], map(_plain, found[1])
    with open_picture(path) as picture:
        count = page_count(picture)
        if count == 1:
            return 1, iter([upright_pixels(picture)])
        check_shape(path, (count, picture.height, picture.width))
    return count, _pages(path, count)


def _pages(path: Path, count: int) -> Iterator[np.ndarray]:
    with open_picture(path) as picture:
        for page in range(count):
            picture.seek(page)
            check_pixels(path, picture.height, picture.width)
            yield upright_pixels(picture)


def read_picture_photo(path: Path) -> Photo:
    count, pages = read_pages(path)
    if count > 1:
        raise InputError(f"{path}: it is a stack of slices, and this model reads one photograph.")
    (pixels,) = pages
    if pixels.dtype != np.uint8:
        pixels = np.rint(np.clip(pixels / max(float(pixels.max()), 1e-9), 0, 1) * 255).astype(np.uint8)
    return Photo(_in_srgb(pixels, path) if pixels.ndim == 3 else np.dstack([pixels] * 3))


def _in_srgb(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Phones and cameras save wider colours, under a profile. Read as they stand, those would be too pale."""
    pixels = np.ascontiguousarray(pixels)
    with suppress(InputError, OSError, ImageCms.PyCMSError), open_picture(path) as picture:
        profile = ImageCms.ImageCmsProfile(io.BytesIO(picture.info.get("icc_profile") or b""))
        if profile.profile.xcolor_space == "RGB " and "sRGB" not in ImageCms.getProfileDescription(profile):
            return np.asarray(
                ImageCms.profileToProfile(Image.fromarray(pixels), profile, ImageCms.createProfile("sRGB"))
            )
    return pixels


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
    uneven = (steps == 0) | (steps != min(steps, default=1))
    if uneven.any():
        at = uneven.argmax()
        raise InputError(
            f"{folder}: a slice is missing or doubled between {files[at].name} and {files[at + 1].name}. "
            "Export the slices again."
        )
    grid = _stack(folder, len(files), (_only_page(path) for path in files))
    return Grid(grid.voxels, acquisition=grid.acquisition, notes=(*grid.notes, _stacked_note(len(files))))


def _stacked_note(count: int) -> str:
    return f"Read {count} pictures as the slices of one scan."


def read_picture(path: Path) -> Grid | Photo:
    """A photograph where the file is one picture in colour."""
    count, pages = read_pages(path)
    first = next(pages)
    if count == 1 and is_coloured(first):
        return Photo(_in_srgb(first, path))
    return _stack(path, count, ((path, pixels) for pixels in chain([first], pages)))


def read_picture_grid(path: Path) -> Grid:
    count, pages = read_pages(path)
    return _stack(path, count, ((path, pixels) for pixels in pages))


def _only_page(path: Path) -> tuple[Path, np.ndarray]:
    count, pages = read_pages(path)
    if count > 1:
        raise InputError(f"{path}: it is a stack of its own, in a folder of slices. Give it as one case.")
    (pixels,) = pages
    return path, pixels


def _stack(source: Path, count: int, slices: Iterator[tuple[Path, np.ndarray]]) -> Grid:
    stack = SliceStack((0,))
    size = (0, 0)
    coloured = False
    for index, (path, pixels) in enumerate(slices):
        if index == 0:
            size = pixels.shape[:2]
            check_shape(source, (count, *size))
            stack = SliceStack((count, *size))
        if pixels.shape[:2] != size:
            raise InputError(f"{path}: slice {index + 1} is not the size of the first. Give slices of one scan.")
        if pixels.ndim == 3:
            coloured = coloured or is_coloured(pixels, STRONGEST_TINT)
            pixels = ((pixels[..., 0] + np.uint16(1) + pixels[..., 1] + pixels[..., 2]) // 3).astype(np.uint8)
        stack.add(pixels[None], path)
    if coloured:
        return Grid(stack.voxels, acquisition={"colour": "yes"}, notes=("The colours were averaged to grey.",))
    return Grid(stack.voxels)
