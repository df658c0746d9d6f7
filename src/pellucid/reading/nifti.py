"""NIfTI-1 and NIfTI-2."""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
from isal import igzip
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header

from pellucid.core.errors import InputError
from pellucid.reading.geometry import Grid
from pellucid.reading.refusals import check_room, check_shape, decoding
from pellucid.reading.voxels import SliceStack

_SLAB_BYTES = 16_000_000
_MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}


def read_nifti(path: Path) -> Grid:
    compressed = path.name.lower().endswith(".gz")
    with decoding(path, "NIfTI"), igzip.open(path) if compressed else path.open("rb") as stream:
        header = _header(stream.read(Nifti1Header.sizeof_hdr), stream, path)
        sides = [*header.get_data_shape(), 1, 1]
        check_shape(path, header.get_data_shape())
        if math.prod(sides[3:]) > 1:
            raise InputError(f"{path}: it holds {math.prod(sides[3:])} frames. Save the one to classify.")
        columns, rows, depth = sides[:3]
        stored = header.get_data_dtype()
        slice_bytes = rows * columns * stored.itemsize
        check_room(path, depth * slice_bytes, path.stat().st_size, compressed)
        slope, intercept = header.get_slope_inter()
        stream.seek(max(header.get_data_offset(), header.single_vox_offset))
        stack = SliceStack((depth, rows, columns))
        slab_depth = max(1, _SLAB_BYTES // slice_bytes)
        for start in range(0, depth, slab_depth):
            count = min(slab_depth, depth - start)
            data = stream.read(count * slice_bytes)
            check_room(path, depth * slice_bytes, depth * slice_bytes - count * slice_bytes + len(data), False)
            slab = np.frombuffer(data, stored).reshape(count, rows, columns)
            stack.add(slab if slope is None or (slope, intercept) == (1, 0) else slab * slope + intercept, path)
        stream.read(1)  # gzip checks its checksum only at the end
        return _placed(stack.voxels, header)


def _header(start: bytes, stream: BinaryIO, path: Path) -> Nifti1Header:
    if start[344:347] == b"n+1":
        return Nifti1Header(start, check=False)
    if start[4:7] == b"n+2":
        return Nifti2Header(start + stream.read(Nifti2Header.sizeof_hdr - len(start)), check=False)
    raise InputError(f"{path}: it does not start with a whole NIfTI header. Copy or export it again.")


def _placed(voxels: np.ndarray, header: Nifti1Header) -> Grid:
    millimetres = _MILLIMETRES_BY_UNIT_CODE.get(int(header["xyzt_units"]) % 8, 1.0)
    if header["pixdim"][0] != -1:
        header["pixdim"][0] = 1  # the standard reads 0 as 1
    if header["sform_code"] > 0 or header["qform_code"] > 0:
        to_lps = np.diag([-millimetres, -millimetres, millimetres, 1])
        return Grid(voxels, affine=to_lps @ header.get_best_affine()[:, [2, 1, 0, 3]])
    across, down, between = (round(float(step) * millimetres, 5) for step in header["pixdim"][1:4])
    known = all(0 < step < math.inf for step in (across, down, between))
    return Grid(voxels, spacing=(between, down, across) if known else None)
