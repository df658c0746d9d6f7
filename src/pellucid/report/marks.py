"""Drawings as SVG paths, in tenths of a pixel from the corner of the whole image."""

import cv2
import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.places import Heatmap, Polygons

UNITS = 10
_JAW_SHARE = 0.06  # of a caliper's length, and at least a pixel
_MAP_SIDE = 256
# Where a map is outlined: faintly, and as the concept itself.
_FAINT = 0.25
STRONG = 0.5


def path_of(marks: Polygons, closed: bool, tolerance: float = 0.0) -> str:
    """`tolerance` is how far, in pixels, a path may stray to save points."""
    parts = []
    for mark in marks:
        points: np.ndarray = np.rint((mark + 0.5) * UNITS).astype(np.int32)
        if tolerance and len(points) > 8:
            points = cv2.approxPolyDP(points, tolerance * UNITS, closed)[:, 0]
        steps = " ".join(map(str, (points[1:] - points[:-1]).ravel().tolist())).replace(" -", "-")
        parts.append(f"M{points[0, 0]} {points[0, 1]}l{steps or '0 0'}{'z' if closed else ''}")
    return "".join(parts)


def layer_of(drawing: Drawing, at: int, tolerance: float) -> tuple[str, str]:
    """One slice's filled outlines, and its lines."""
    lines = list(drawing.lines.get(at, ()))
    for start, end in drawing.calipers.get(at, ()):
        length = max(float(np.linalg.norm(end - start)), 1e-6)
        jaw = (end - start)[::-1] * (1, -1) * max(_JAW_SHARE, 1 / length)
        lines += [np.array([start, end]), *(np.array([tip - jaw, tip + jaw]) for tip in (start, end))]
    return path_of(drawing.contours.get(at, ()), True, tolerance), path_of(lines, False)


def map_outlines(heatmap: Heatmap) -> tuple[str, str]:
    """Lines rather than a tint, which would hide the skin's colours or pass for one of them."""
    left, top, right, bottom = heatmap.box
    fine = cv2.resize(heatmap.values.astype(np.float32), (_MAP_SIDE, _MAP_SIDE), interpolation=cv2.INTER_CUBIC)
    step = np.array([right - left, bottom - top]) / _MAP_SIDE

    def outline(level: float) -> str:
        found, _ = cv2.findContours((fine >= level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
        return path_of([(points[:, 0] + 0.5) * step + (left - 0.5, top - 0.5) for points in found], True, step.max())

    return outline(STRONG), outline(_FAINT)


def shadow_of(drawing: Drawing) -> str:
    """Seen from the front: for each slice, a line across wherever it has a mark. Its height is the slice's number."""
    spans: dict[int, list[tuple[int, int]]] = {}
    for at, points in drawing.marks():
        spans.setdefault(int(at), []).append((int(points[:, 0].min()), int(points[:, 0].max()) + 2))
    parts = []
    for at, found in spans.items():
        reached = -1
        for start, stop in sorted(found):
            if stop > reached:
                parts.append(f"M{start * UNITS} {at}H{stop * UNITS}" if start > reached else f"H{stop * UNITS}")
                reached = stop
    return "".join(parts)
