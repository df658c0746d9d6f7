"""NIfTI-1 and NIfTI-2, as one file or as a header beside its voxels."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import igzip

from pellucid.core.errors import InputError
from pellucid.reading.geometry import Grid
from pellucid.reading.nifti_header import Header, read_header
from pellucid.reading.paths import nifti_pair
from pellucid.reading.refusals import check_room, check_shape, decoding
from pellucid.reading.voxels import SliceStack

_SLAB_BYTES = 16_000_000
_BUFFER_BYTES = 120_000  # a crop in one read, since each makes the threads trade places


def read_nifti(path: Path) -> Grid:
    with decoding(path, "NIfTI"):
        header_file, voxel_file = nifti_pair(path) or (path, path)
        with _opened(header_file) as stream:
            header = read_header(stream, header_file)
            if voxel_file == header_file:
                if not header.holds_voxels:
                    raise InputError(f"{path}: it is only the header of a pair. Give the .hdr beside its .img.")
                return _grid(stream, header, path)
        if not voxel_file.exists():
            raise InputError(f"{path}: its voxels, {voxel_file.name}, are not beside it. Copy both files.")
        with _opened(voxel_file) as stream:
            return _grid(stream, header, voxel_file)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """By the first bytes, as browsers and archivers unpack files and leave their names."""
    with path.open("rb", buffering=_BUFFER_BYTES) as file:
        compressed = file.read(3) == b"\x1f\x8b\x08"
        file.seek(0)
        with igzip.open(file) if compressed else file as stream:
            yield stream


def _grid(stream: BinaryIO, header: Header, path: Path) -> Grid:
    sides = [*header.sides, 1, 1]
    check_shape(path, header.sides)
    if math.prod(sides[3:]) > 1:
        raise InputError(f"{path}: it holds {math.prod(sides[3:])} frames. Save the one to classify.")
    columns, rows, depth = sides[:3]
    slice_bytes = rows * columns * header.dtype.itemsize
    check_room(path, depth * slice_bytes, path.stat().st_size, isinstance(stream, igzip.IGzipFile))
    stream.seek(header.offset)
    stack = SliceStack((depth, rows, columns))
    slab_depth = max(1, _SLAB_BYTES // slice_bytes)
    for start in range(0, depth, slab_depth):
        count = min(slab_depth, depth - start)
        data = stream.read(count * slice_bytes)
        check_room(path, depth * slice_bytes, depth * slice_bytes - count * slice_bytes + len(data), False)
        slab = np.frombuffer(data, header.dtype).reshape(count, rows, columns)
        stack.add(slab if header.rescale is None else slab * header.rescale[0] + header.rescale[1], path)
    stream.read(1)  # gzip checks its checksum only at the end
    if not header.affines:
        return Grid(stack.voxels, spacing=header.spacing)
    return Grid(stack.voxels, header.affines, listed_spacing=header.spacing)
