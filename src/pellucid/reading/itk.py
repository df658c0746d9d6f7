"""NRRD and MetaImage."""

import math
import re
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.reading.geometry import Grid
from pellucid.reading.refusals import check_room, check_shape, decoding
from pellucid.reading.voxels import compact

_HEADER_BYTES = 65_536


def _header(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES).decode("utf-8", "replace")


def data_file(path: Path) -> Path:
    """The file that holds the voxels: the header's own, or the one beside it that it names."""
    named = re.search(r"^(?:ElementDataFile\s*=|data ?file:)\s*(.+?)\s*$", _header(path), re.MULTILINE)
    return path if named is None or named[1].upper() == "LOCAL" else path.parent / named[1]


def read_itk(path: Path) -> Grid:
    import SimpleITK

    with decoding(path, "NRRD or MetaImage"):
        reader = SimpleITK.ImageFileReader()
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
        sides, rank = reader.GetSize(), reader.GetDimension()
        check_shape(path, sides)
        if reader.GetNumberOfComponents() > 1 or math.prod(sides[3:]) > 1:
            raise InputError(f"{path}: it holds several frames or channels. Save the one to classify.")
        check_room(path, math.prod(sides), data_file(path).stat().st_size, compressed=True)
        header = _header(path)
        _check_compressed_length(path, header)
        voxels = compact(SimpleITK.GetArrayFromImage(reader.Execute()), path)
        voxels = voxels.reshape([*sides, 1][2::-1])
        # ITK fills in 1 mm where the header is silent.
        if not re.search(r"^(ElementSpacing|ElementSize|space directions|spacings)\b", header, re.MULTILINE):
            return Grid(voxels)
        kept = min(rank, 3)
        axes = np.reshape(reader.GetDirection(), (rank, rank)) * reader.GetSpacing()
        affine = np.eye(4)
        affine[:kept, :kept], affine[:kept, 3] = axes[:kept, :kept], reader.GetOrigin()[:kept]
        return Grid(voxels, affine=affine[:, [2, 1, 0, 3]])


def _check_compressed_length(path: Path, header: str) -> None:
    """MetaIO inflates what it finds of a short stream, and leaves the other voxels unset."""
    if promised := re.search(r"^CompressedDataSize\s*=\s*([0-9]+)", header, re.MULTILINE):
        end = re.search(r"^ElementDataFile.*\n", header, re.MULTILINE)
        start = end.end() if end and data_file(path) == path else 0
        check_room(path, start + int(promised[1]), data_file(path).stat().st_size, compressed=False)
