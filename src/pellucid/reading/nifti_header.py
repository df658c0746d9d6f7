"""The few fields of a NIfTI header that place and scale its voxels.

They are unpacked here because importing nibabel takes as long as reading hundreds of small crops.
"""

import math
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.geometry import Spacing
from pellucid.reading.geometry import is_valid

_NIFTI_1, _NIFTI_2 = 348, 540  # a header starts with its own length
_STARTS = {struct.pack(f"{order}i", size): (order, size) for order in "<>" for size in (_NIFTI_1, _NIFTI_2)}
# Each field's offset and format, in NIfTI-1 and then in NIfTI-2.
_FIELDS = {
    "magic": ((344, "3s"), (4, "3s")),
    "dim": ((40, "8h"), (16, "8q")),
    "datatype": ((70, "h"), (12, "h")),
    "pixdim": ((76, "8f"), (104, "8d")),
    "vox_offset": ((108, "f"), (168, "q")),
    "scl": ((112, "2f"), (176, "2d")),
    "xyzt_units": ((123, "B"), (500, "i")),
    "codes": ((252, "2h"), (344, "2i")),
    "quatern": ((256, "6f"), (352, "6d")),
    "srow": ((280, "12f"), (400, "12d")),
}
_TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8", 256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_MILLIMETRES_BY_UNIT_CODE = {1: 1000.0, 3: 0.001}


@dataclass(frozen=True, eq=False)
class Header:
    sides: tuple[int, ...]  # fastest first
    dtype: np.dtype
    holds_voxels: bool
    offset: int
    rescale: tuple[float, float] | None
    affines: tuple[np.ndarray, ...]  # the sform, then a qform that differs from it
    spacing: Spacing | None


def read_header(stream: BinaryIO, path: Path) -> Header:
    content = stream.read(4)
    order, size = _STARTS.get(content, ("<", _NIFTI_1))
    content += stream.read(size - 4)
    if len(content) < size or (content[:4] not in _STARTS and content[344:347] != b"n+1"):
        raise InputError(f"{path}: it does not start with a whole NIfTI header. Copy or export it again.")

    def field(name: str) -> tuple[Any, ...]:
        offset, form = _FIELDS[name][size == _NIFTI_2]
        return struct.unpack_from(order + form, content, offset)

    (magic,), (code,), dim, pixdim = field("magic"), field("datatype"), field("dim"), field("pixdim")
    if code not in _TYPES:
        raise InputError(f"{path}: its voxels are of NIfTI type {code}, not grey values. Export one channel.")
    is_analyze = not magic.startswith((b"n+", b"ni"))  # the older format has no units and no transforms
    millimetres = 1.0 if is_analyze else _MILLIMETRES_BY_UNIT_CODE.get(field("xyzt_units")[0] % 8, 1.0)
    qform_code, sform_code = (0, 0) if is_analyze else field("codes")
    sform, quatern = field("srow") if sform_code > 0 else (), field("quatern") if qform_code > 0 else ()
    across, down, between = (round(step * millimetres, 5) for step in pixdim[1:4])
    slope, intercept = field("scl")
    holds_voxels = magic.startswith(b"n+")
    return Header(
        sides=dim[1 : 1 + dim[0]],
        dtype=np.dtype(order + _TYPES[code]),
        holds_voxels=holds_voxels,
        offset=max(int(field("vox_offset")[0]), size + 4 if holds_voxels else 0),
        rescale=(slope, intercept) if slope and math.isfinite(slope) and (slope, intercept) != (1, 0) else None,
        affines=_affines(sform, quatern, pixdim, millimetres),
        spacing=(between, down, across) if all(0 < step < math.inf for step in (across, down, between)) else None,
    )


@lru_cache(maxsize=64)  # a mask repeats its scan's
def _affines(
    srow: tuple[float, ...], quatern: tuple[float, ...], pixdim: tuple[float, ...], millimetres: float
) -> tuple[np.ndarray, ...]:
    forms = [np.array([*srow, 0, 0, 0, 1]).reshape(4, 4)] if srow else []
    if quatern:
        qform = _qform(quatern, pixdim)
        if not forms or (np.abs(qform - forms[0]).max() > 1e-3 / millimetres and is_valid(qform)):
            forms.append(qform)
    affines = tuple(form[:, [2, 1, 0, 3]] * [[-millimetres], [-millimetres], [millimetres], [1]] for form in forms)
    for affine in affines:
        affine.flags.writeable = False
    return affines


def _qform(quatern: tuple[float, ...], pixdim: tuple[float, ...]) -> np.ndarray:
    b, c, d, *origin = quatern
    rest = 1 - b * b - c * c - d * d
    a = math.sqrt(rest) if rest > 4e-7 else 0.0  # less is the rounding of single precision
    rotation = np.array(
        [
            [a * a + b * b - c * c - d * d, 2 * (b * c - a * d), 2 * (b * d + a * c)],
            [2 * (b * c + a * d), a * a + c * c - b * b - d * d, 2 * (c * d - a * b)],
            [2 * (b * d - a * c), 2 * (c * d + a * b), a * a + d * d - b * b - c * c],
        ]
    ) / (a * a + b * b + c * c + d * d)
    steps = [step if step > 0 else math.nan for step in pixdim[1:4]]
    affine = np.eye(4)
    affine[:3, :3] = rotation * [steps[0], steps[1], -steps[2] if pixdim[0] == -1 else steps[2]]
    affine[:3, 3] = origin
    return affine
