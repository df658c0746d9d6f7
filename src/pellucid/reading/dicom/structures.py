"""RTSTRUCT: closed contours, filled where they enclose a voxel's centre."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pydicom

from pellucid.core.errors import InputError
from pellucid.core.images import Volume
from pellucid.core.regridding import moved
from pellucid.reading.alignment import require_overlap, share_within
from pellucid.reading.dicom.planes import Canvas, distinct
from pellucid.reading.parts import Part
from pellucid.reading.refusals import decoding

_THICKEST_SLICE_MM = 10.0
_USUAL_SLICE_MM = 5.0
_WIDEST_SKIP = 3  # slices, from one outline to the next
_ROUNDING = 0.05
_NUDGES = 0.01 * np.array([[1, 0.6], [-0.6, 1], [-1, -0.6], [0.6, -1]])  # pixels, along no likely edge


def read_structures(file: pydicom.Dataset, volume: Volume, path: Path) -> list[Part]:
    """Markers, open lines and structures that were never drawn enclose nothing, and are no parts."""
    if "ROIContourSequence" not in file:
        return []
    names = {int(item.ROINumber): str(item.get("ROIName") or "").strip() for item in file.StructureSetROISequence}
    parts = []
    for item in file.ROIContourSequence:
        closed = [at for at in item.get("ContourSequence") or [] if at.ContourGeometricType.startswith("CLOSED")]
        if closed:
            number = int(item.ReferencedROINumber)
            parts.append(Part(number, names.get(number, ""), partial(_drawn, closed, volume, path)))
    return parts


def _drawn(closed: list[pydicom.Dataset], volume: Volume, path: Path) -> np.ndarray:
    with decoding(path, "an RTSTRUCT"):
        contours = [np.array(item.ContourData, dtype=float).reshape(-1, 3) for item in closed]
        if any(
            len(points) < int(item.get("NumberOfContourPoints") or 0)
            for points, item in zip(contours, closed, strict=True)
        ):
            raise InputError(f"{path}: it is cut off within a contour. Copy it again.")
        normals = [
            np.cross(points - points[0], np.roll(points, -1, axis=0) - points[0]).sum(axis=0) for points in contours
        ]
        normal = max(normals, key=lambda vector: float(vector @ vector))
        if not normal.any():
            return np.zeros(volume.voxels.shape, bool)
        canvas = Canvas(volume, normal, path)
    contours = [moved(canvas.from_patient, points) for points in contours]
    # A body's outline follows the edge of the image, which rounding may put just outside.
    require_overlap(
        share_within(np.add(np.concatenate(contours), [0, 1, 1]), tuple(np.add(canvas.shape, [0, 2, 2]))), path
    )
    heights = np.array([points[:, 0].mean() for points in contours])
    planes = distinct(heights.tolist())
    plane_of = np.abs(heights[:, None] - planes).argmin(axis=1)
    exclusive = any(item.ContourGeometricType == "CLOSEDPLANAR_XOR" for item in closed)

    @lru_cache(maxsize=2)
    def draw(plane: int) -> np.ndarray:
        polygons = [contours[at][:, 1:] for at in np.flatnonzero(plane_of == plane)]
        return _plane(polygons, canvas.shape[1:], exclusive)

    on_own_images = canvas.lie_on_slices(planes.tolist())
    widest = _WIDEST_SKIP if on_own_images else _THICKEST_SLICE_MM / canvas.step
    if not volume.geometry.sources:  # it was converted, and perhaps resampled, since they were drawn
        widest = max(widest, _USUAL_SLICE_MM / canvas.step)
    # Only the slices between two outlines of one lesion are filled in.
    gaps = [
        gap if 1 < gap <= widest + _ROUNDING and (draw(at) & draw(at + 1)).any() else 0.0
        for at, gap in enumerate(np.diff(planes).tolist())
    ]
    sides = np.column_stack([[0.0, *gaps], [*gaps, 0.0]])
    if not on_own_images:  # each stood for a thicker slice, which reached as far on its other side
        sides = np.where(sides > 0, sides, sides[:, ::-1])
    return canvas.stacked(planes.tolist(), sides, draw)


def _plane(polygons: list[np.ndarray], shape: tuple[int, ...], exclusive: bool) -> np.ndarray:
    """A contour within another is a hole, and one within a hole is an island. Contours that cross are joined."""
    # Programs that trace a mask run through the centres of its outermost pixels, which are then inside.
    traced = all(np.abs(points - np.rint(points)).max() < 0.005 for points in polygons)
    fills = []
    for points in polygons:
        nudged = [_filled(np.rint(points) + nudge, shape) for nudge in _NUDGES] if traced else [_filled(points, shape)]
        with_edge = np.logical_or.reduce(nudged)
        if traced:
            corners = np.rint(points).astype(np.int64)
            with_edge[tuple(corners[((corners >= 0) & (corners < shape)).all(axis=1)].T)] = True
        fills.append((with_edge, np.logical_and.reduce(nudged), np.count_nonzero(with_edge)))
    fills.sort(key=lambda fill: -fill[2])
    inside = np.zeros(shape, bool)
    for at, (with_edge, without_edge, area) in enumerate(fills):
        if exclusive:
            inside ^= np.where(inside, without_edge, with_edge)
            continue
        depth = sum(size > area and np.count_nonzero(outer & with_edge) > 0.95 * area for outer, _, size in fills[:at])
        inside = inside & ~without_edge if depth % 2 else inside | with_edge
    return inside


def _filled(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels with an odd count of edges to their left, which leaves a keyhole contour's hole open.

    OpenCV's fill adds every pixel that an edge touches, and scikit-image's tests each pixel against each edge.
    """
    start = points
    end = np.roll(points, -1, axis=0)
    first, last = np.ceil(np.sort([start[:, 0], end[:, 0]], axis=0)).clip(0, shape[0]).astype(np.int64)
    counts = last - first
    edges = np.repeat(np.arange(len(points)), counts)
    rows = np.arange(len(edges)) - np.repeat(counts.cumsum() - counts - first, counts)
    run = (end - start)[edges]
    columns = np.ceil(start[edges, 1] + (rows - start[edges, 0]) * run[:, 1] / run[:, 0])
    crossings = np.zeros((shape[0], shape[1] + 1), np.uint8)
    np.bitwise_xor.at(crossings, (rows, columns.clip(0, shape[1]).astype(np.int64)), 1)
    return np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1].view(np.bool_)
