"""DICOM SEG: binary, fractional and label-map frames, each with a place of its own."""

from functools import partial
from pathlib import Path

import numpy as np
import pydicom

from pellucid.core.errors import InputError
from pellucid.core.images import Volume
from pellucid.core.regridding import moved, regridded
from pellucid.reading.alignment import require_overlap, sampled_points, share_within
from pellucid.reading.dicom.frames import Tags
from pellucid.reading.dicom.planes import Canvas, distinct
from pellucid.reading.parts import Part
from pellucid.reading.refusals import check_pixels, decoding


def read_segments(file: pydicom.Dataset, volume: Volume, path: Path) -> list[Part]:
    check_pixels(path, file.Rows, file.Columns)
    count = int(file.get("NumberOfFrames") or 1)
    if len(file.get("PerFrameFunctionalGroupsSequence") or []) != count:
        raise InputError(f"{path}: its {count} frames have no positions. Export it as a label map on the scan.")
    frames = [Tags(file, index, path) for index in range(count)]
    is_label_map = file.get("SegmentationType") == "LABELMAP"
    owners = [tags.value("ReferencedSegmentNumber", "SegmentIdentificationSequence") for tags in frames]
    parts = []
    for segment in file.SegmentSequence:
        number = int(segment.SegmentNumber)
        name = str(segment.get("SegmentLabel") or "").strip()
        if is_label_map and (number in (0, file.get("PixelPaddingValue")) or name.casefold() == "background"):
            continue
        own = {index: tags for index, tags in enumerate(frames) if is_label_map or owners[index] == number}
        parts.append(Part(number, name, partial(_drawn, file, own, number, volume, path)))
    return parts


def _drawn(file: pydicom.Dataset, frames: dict[int, Tags], number: int, volume: Volume, path: Path) -> np.ndarray:
    with decoding(path, "a DICOM SEG"):
        planes = [(inside, tags) for index, tags in frames.items() if (inside := _inside(file, index, number)).any()]
        if not planes:
            return np.zeros(volume.voxels.shape, bool)
        affines = [_affine(tags, path) for _, tags in planes]
        canvas = Canvas(volume, affines[0][:3, 0], path)
        to_canvas = [canvas.from_patient @ affine for affine in affines]
        points = [moved(matrix, sampled_points(inside)) for matrix, (inside, _) in zip(to_canvas, planes, strict=True)]
        shares = [share_within(some, canvas.shape) for some in points]
        require_overlap(float(np.average(shares, weights=[np.count_nonzero(inside) for inside, _ in planes])), path)
        heights = [float(some[:, 0].mean()) for some in points]

        def draw(plane: int) -> np.ndarray:
            flat = np.eye(4)
            flat[1:3, 1:] = to_canvas[plane][1:3, 1:]
            return regridded(planes[plane][0], np.linalg.inv(flat), (1, *canvas.shape[1:]))[0]

        return canvas.stacked(heights, _step(file, planes[0][1], canvas, heights, volume), draw)


def _step(file: pydicom.Dataset, tags: Tags, canvas: Canvas, heights: list[float], volume: Volume) -> float:
    """From frame to frame, in the scan's slices. Slices may overlap, so their thickness is only an upper limit."""
    gaps = np.diff(distinct(heights)).tolist()
    if stated := tags.numbers("SpacingBetweenSlices", "PixelMeasuresSequence", 1):
        return min([abs(stated) / canvas.step, *gaps])
    thickness = abs(tags.numbers("SliceThickness", "PixelMeasuresSequence", 1) or 0) / canvas.step
    series = {item.get("SeriesInstanceUID") for item in file.get("ReferencedSeriesSequence") or []}
    drawn_on_these = any(source.series_uid in series for source in volume.geometry.sources)
    # Empty frames are left out, so a gap that is wider than a slice says nothing of the step.
    touching = [gap for gap in gaps if gap < 1.01 * thickness]
    if canvas.lie_on_slices(heights) and (drawn_on_these or not touching):
        return 1.0
    return min([thickness, *touching])


def _inside(file: pydicom.Dataset, index: int, number: int) -> np.ndarray:
    """One frame at a time: unpacked together, the bits of a hundred organs would take gigabytes."""
    if file.BitsAllocated == 1 and not file.file_meta.TransferSyntaxUID.is_compressed:
        return _unpacked_frame(file, index)
    values = pydicom.pixels.pixel_array(file, index=index)[None]
    if file.SegmentationType == "LABELMAP":
        return (values == number).view(np.uint8)
    level = file.MaximumFractionalValue / 2 if file.SegmentationType == "FRACTIONAL" else 0
    return (values > level).view(np.uint8)


def _unpacked_frame(file: pydicom.Dataset, index: int) -> np.ndarray:
    """Frames follow each other without padding, so one may start within a byte, which pydicom cannot read."""
    size = file.Rows * file.Columns
    first, skipped = divmod(index * size, 8)
    packed = np.frombuffer(file.PixelData, np.uint8)[first : first + size // 8 + 2]
    return np.unpackbits(packed, bitorder="little")[skipped : skipped + size].reshape(1, file.Rows, file.Columns)


def _affine(tags: Tags, path: Path) -> np.ndarray:
    """A frame's (0, row, column, 1) to LPS millimetres."""
    position = tags.numbers("ImagePositionPatient", "PlanePositionSequence", 3)
    orientation = tags.numbers("ImageOrientationPatient", "PlaneOrientationSequence", 6)
    spacing = tags.numbers("PixelSpacing", "PixelMeasuresSequence", 2)
    if position is None or orientation is None or spacing is None:
        raise InputError(f"{path}: its frames have no place in the patient. Export it as a label map on the scan.")
    affine = np.eye(4)
    across = orientation[:3]
    down = orientation[3:]
    affine[:3] = np.column_stack([np.cross(across, down), down * spacing[0], across * spacing[1], position])
    return affine
