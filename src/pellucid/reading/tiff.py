"""Grey and 16-bit TIFFs, whose stacks, byte orders and polarities Pillow does not all know."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile

from pellucid.core.errors import InputError
from pellucid.reading.refusals import check_pixels, check_room, check_shape, decoding
from pellucid.reading.voxels import upright

_WHITE_IS_ZERO = 0
_BLACK_IS_ZERO = 1
_RGB = 2
_ORIENTATION = 274


def read_tiff(path: Path) -> tuple[int, Iterator[np.ndarray]] | None:
    """The count of pages and their upright pixels; None for palettes, single bits and 8-bit colour."""
    with decoding(path, "a TIFF"), tifffile.TiffFile(path) as file:
        page = file.pages.first
        series = file.series[0]
        # A colour page's samples are its last axis, which tifffile calls S.
        beyond = {axis: side for axis, side in zip(series.axes, series.shape, strict=True) if axis not in "YXS"}
        if beyond.get("C", 1) > 1 or sum(side > 1 for side in beyond.values()) > 1:
            sides = "x".join(map(str, series.shape))
            raise InputError(
                f"{path}: it holds several channels or times ({series.axes}, {sides}). Save the one to classify."
            )
        is_grey = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO) and page.samplesperpixel == 1
        if not (is_grey and page.bitspersample >= 8) and not (page.photometric == _RGB and page.bitspersample > 8):
            return None
        count = len(file.pages)
        if series.is_truncated:  # past 4 GB, ImageJ describes the first page only
            count = series.size // page.size
            check_room(path, (series.dataoffset or 0) + series.nbytes, path.stat().st_size, compressed=False)
        elif count > 1 and file.pages[1].shape != page.shape:  # a thumbnail
            count = 1
        elif count < (promised := (file.imagej_metadata or {}).get("images", 1)):
            raise InputError(f"{path}: it is cut off: it has {count} of its {promised} slices. Copy it again.")
        check_pixels(path, page.imagelength, page.imagewidth)
        check_shape(path, (count, page.imagelength, page.imagewidth))
        return count, _pages(path, count)


def _pages(path: Path, count: int) -> Iterator[np.ndarray]:
    with decoding(path, "a TIFF"), tifffile.TiffFile(path) as file:
        first = file.pages.first
        pages: Iterator[np.ndarray]
        if file.series[0].is_truncated:
            pages = iter(file.series[0].asarray().reshape(count, *first.shape))
        else:
            pages = (file.pages[at].asarray() for at in range(count))
        for pixels in pages:
            pixels = np.moveaxis(pixels, 0, -1) if first.axes[0] == "S" else pixels
            if first.photometric == _WHITE_IS_ZERO:
                pixels = -pixels if pixels.dtype.kind == "f" else np.invert(pixels)
            yield upright(pixels, first.tags.valueof(_ORIENTATION, 1))
