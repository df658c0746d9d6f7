"""The stated limits, and one wording for files that a library cannot decode."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pellucid.core.errors import InputError, PellucidError
from pellucid.core.limits import MOST_PIXELS, MOST_VOXELS

_BEST_DEFLATE_RATIO = 1032


def check_shape(path: Path, shape: Sequence[int]) -> None:
    """Refuse a size from the header, before anything is allocated."""
    written = "x".join(str(side) for side in shape)
    if min(shape, default=0) < 1:
        raise InputError(f"{path}: its header gives an empty size, {written}. Export it again.")
    if math.prod(int(side) for side in shape) > MOST_VOXELS:
        raise InputError(
            f"{path}: its size, {written}, is past the limit of 1500x1024x1024 voxels. Crop or downsample it."
        )


def check_pixels(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MOST_PIXELS:
        raise InputError(f"{path}: {columns}x{rows} is past the limit of 100 megapixels. Downsample it.")


def check_room(path: Path, claimed: int, held: int, compressed: bool) -> None:
    """Refuse a header that claims more bytes than its file could hold."""
    if claimed > held * (_BEST_DEFLATE_RATIO if compressed else 1):
        raise InputError(
            f"{path}: the file is cut off: its header promises {claimed:,} bytes and it has {held:,}. "
            "Copy or export it again."
        )


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Decoders raise errors of every type on damaged files; the user needs one that names the file."""
    try:
        yield
    except PellucidError, MemoryError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[-200:] or type(error).__name__
        raise InputError(
            f"{path}: cannot be read as {kind}; it may be damaged or cut off ({cause}). Copy or export it again."
        ) from error
