"""NRRD and MetaImage."""

import math
import re
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.reading.geometry import Grid
from pellucid.reading.refusals import check_room, check_shape, decoding
from pellucid.reading.voxels import compact

_HEADER_BYTES = 1_000_000
_MILLIMETRES = {
    "": 1.0,
    "?": 1.0,
    **dict.fromkeys(("mm", "millimeter", "millimetre"), 1.0),
    **dict.fromkeys(("cm", "centimeter", "centimetre"), 10.0),
    **dict.fromkeys(("m", "meter", "metre"), 1000.0),
    **dict.fromkeys(("um", "\u03bcm", "micron", "micrometer", "micrometre"), 0.001),
    **dict.fromkeys(("nm", "nanometer", "nanometre"), 1e-6),
}


def _header(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES).decode("utf-8", "replace")


def _field(header: str, names: str) -> re.Match[str] | None:
    return re.search(rf"^(?:{names})[ \t]*[=:][ \t]*(.*?)[ \t\r]*$", header, re.MULTILINE)


def data_files(path: Path) -> list[Path]:
    """The files that hold the voxels: the header's own, or those that it names, lists or numbers."""
    header = _header(path)
    named = _field(header, "ElementDataFile|data ?file")
    if named is None or named[1].upper() == "LOCAL":
        return [path]
    names = [named[1]]
    if re.fullmatch(r"LIST(\s+[0-9]D?)?", named[1]):
        names = [line.strip() for line in header[named.end() :].splitlines() if line.strip()]
    elif numbered := re.fullmatch(r"(.*%[0-9]*d\S*)\s+([0-9]+)\s+([0-9]+)(?:\s+(-?[0-9]+))?.*", named[1]):
        first = int(numbered[2])
        last = int(numbered[3])
        step = int(numbered[4] or 1)
        names = [numbered[1] % number for number in range(first, last + np.sign(step), step)[:_HEADER_BYTES]]
    files = [path.parent / name for name in names]
    for file in files:
        if not file.exists():
            raise InputError(f"{path}: its voxels, {file.name}, are not beside it. Copy all of its files.")
    return files


def read_itk(path: Path) -> Grid:
    layers, _ = read_layers(path)
    if len(layers) > 1:
        raise InputError(f"{path}: it holds several frames or channels. Save the one to classify.")
    return layers[0]


def read_layers(path: Path) -> tuple[list[Grid], dict[str, str]]:
    """A grid for each layer of a 3D Slicer segmentation, or one for any other file, and the header's fields."""
    import SimpleITK

    with decoding(path, "NRRD or MetaImage"):
        files = data_files(path)
        reader = SimpleITK.ImageFileReader()
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
        fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
        sides = reader.GetSize()
        rank = reader.GetDimension()
        count = reader.GetNumberOfComponents()
        check_shape(path, sides)
        is_segmentation = "Segment0_Name" in fields or path.name.lower().endswith(".seg.nrrd")
        if (count > 1 and not is_segmentation) or math.prod(sides[3:]) > 1:
            raise InputError(f"{path}: it holds several frames or channels. Save the one to classify.")
        check_shape(path, (*sides, count))
        header = _header(path)
        held = sum(file.stat().st_size for file in files)
        check_room(path, math.prod(sides) * count, held, compressed=True)
        if promised := re.search(r"^CompressedDataSize\s*=\s*([0-9]+)", header, re.MULTILINE):
            # MetaIO inflates what it finds of a short stream, and leaves the other voxels unset.
            end = re.search(r"^ElementDataFile.*\n", header, re.MULTILINE)
            check_room(path, (end.end() if end and files == [path] else 0) + int(promised[1]), held, compressed=False)
        voxels = compact(SimpleITK.GetArrayFromImage(reader.Execute()), path).reshape(*[*sides, 1][2::-1], count)
        affines = []
        if (millimetres := _millimetres(header, rank)) is not None:
            kept = min(rank, 3)
            axes = np.reshape(reader.GetDirection(), (rank, rank)) * reader.GetSpacing()
            affine = np.eye(4)
            affine[:kept, :kept] = axes[:kept, :kept]
            affine[:kept, 3] = reader.GetOrigin()[:kept]
            if _field(header, "space units"):
                affine[:kept] *= millimetres[:kept, None]
            else:
                affine[:, :kept] *= millimetres[:kept]
                affine[:kept, 3] *= millimetres[:kept]
            affines.append(affine[:, [2, 1, 0, 3]])
        return [Grid(voxels[..., layer], tuple(affines)) for layer in range(count)], fields


def _millimetres(header: str, rank: int) -> np.ndarray | None:
    """The length of each axis's unit. None where the header is silent, for which ITK fills in 1 mm."""
    steps = _field(header, "ElementSpacing|space directions|spacings") or _field(header, "ElementSize")
    if steps is None:
        return None
    known = [step for step in re.findall(r"\(.*?\)|\S+", steps[1].lower()) if not re.search("nan|none", step)]
    if len(known) < min(rank, 3):
        return None
    units = _field(header, "space units") or _field(header, "units|DistanceUnits")
    names = (re.findall(r'"(.*?)"', units[1]) or [units[1]]) if units else [""]
    lengths = [_MILLIMETRES.get(name.strip().casefold().removesuffix("s")) for name in (names * 3)[:3]]
    return None if None in lengths else np.array(lengths)
