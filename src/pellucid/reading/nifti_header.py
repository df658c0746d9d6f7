"""What a NIfTI header says of where its voxels lie, and how they are scaled."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.geometry import Spacing
from pellucid.reading.geometry import is_valid

_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}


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
    from nibabel.analyze import AnalyzeHeader
    from nibabel.nifti1 import Nifti1Header
    from nibabel.nifti2 import Nifti2Header

    content = stream.read(Nifti1Header.sizeof_hdr)
    kind: type[Nifti1Header] = Nifti1Header
    if not (Nifti1Header.may_contain_header(content) or AnalyzeHeader.may_contain_header(content)):
        kind = Nifti2Header
        content += stream.read(kind.sizeof_hdr - len(content))
        if not kind.may_contain_header(content):
            raise InputError(f"{path}: it does not start with a whole NIfTI header. Copy or export it again.")
    return _parsed(kind, content, path)


@lru_cache(maxsize=4096)  # a run reads each file several times, and parsing takes longer than a crop's voxels
def _parsed(kind: Any, content: bytes, path: Path) -> Header:
    header = kind(content, check=False)
    if header.get_data_dtype().kind not in "iuf":
        raise InputError(f"{path}: its voxels are of NIfTI type {header['datatype']}, not grey. Export one channel.")
    magic = header["magic"].item()
    is_analyze = not magic.startswith((b"n+", b"ni"))  # the older format has no units and no transforms
    millimetres = 1.0 if is_analyze else _MILLIMETRES.get(header.get_xyzt_units()[0], 1.0)
    across, down, between = (round(step * millimetres, 5) for step in header["pixdim"][1:4].tolist())
    slope, intercept = header.get_slope_inter()
    holds_voxels = magic.startswith(b"n+")
    return Header(
        sides=header.get_data_shape(),
        dtype=header.get_data_dtype(),
        holds_voxels=holds_voxels,
        offset=max(header.get_data_offset(), kind.single_vox_offset if holds_voxels else 0),
        rescale=None if slope is None or (slope, intercept) == (1, 0) else (slope, intercept),
        affines=() if is_analyze else _affines(header, millimetres),
        spacing=(between, down, across) if all(0 < step < math.inf for step in (across, down, between)) else None,
    )


def _affines(header: Any, millimetres: float) -> tuple[np.ndarray, ...]:
    forms = [header.get_sform()] if header["sform_code"] > 0 else []
    if header["qform_code"] > 0:
        qform = _qform(header)
        if not forms or (np.abs(qform - forms[0]).max() > 1e-3 / millimetres and is_valid(qform)):
            forms.append(qform)
    to_lps = [[-millimetres], [-millimetres], [millimetres], [1]]
    affines = tuple(form[:, [2, 1, 0, 3]] * to_lps for form in forms)
    for affine in affines:
        affine.flags.writeable = False
    return affines


def _qform(header: Any) -> np.ndarray:
    """NaN where its fields make none, which matters only where there is no sform."""
    from nibabel.spatialimages import HeaderDataError

    header["pixdim"][0] = -1 if header["pixdim"][0] == -1 else 1  # the standard reads 0 as 1
    try:
        return np.asarray(header.get_qform())
    except HeaderDataError, ValueError:
        return np.full((4, 4), np.nan)
