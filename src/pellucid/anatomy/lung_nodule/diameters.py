"""A nodule's diameters as a radiologist draws them: across its body, without the vessels and spikes that leave it."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from pellucid.anatomy.general import marks
from pellucid.anatomy.general.axes import Axes, find_axes
from pellucid.anatomy.general.borders import curves, trace
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.planes import grown
from pellucid.anatomy.general.survey import Survey
from pellucid.anatomy.lung_nodule.edge import SOLID, survey_in_lung
from pellucid.anatomy.outlines import bounds
from pellucid.core.drawings import Drawing
from pellucid.core.geometry import Spacing
from pellucid.core.images import Volume

# What is narrower than this share of the body's own width is not body. No vessel in the lung is wider than the limit.
_NARROW = 0.45
_WIDEST_VESSEL_MM = 7.0


def survey_of_body(volume: Volume, inside: np.ndarray) -> tuple[Survey, Box]:
    found, box = survey_in_lung(volume, inside)
    body = _body(found.lesion, box.spacing)
    return found._replace(axes=find_axes(trace(body, box.spacing)), body=body), box


def long_axis(found: Survey, box: Box) -> float:
    return found.axes.long


def short_axis(found: Survey, box: Box) -> float:
    return found.axes.short


def solid_diameter(found: Survey, box: Box) -> float:
    axes = _solid_axes(found, box)
    return axes.long if axes else 0.0


def draw_solid_diameter(found: Survey, box: Box) -> Drawing:
    if not (axes := _solid_axes(found, box)):
        return marks.nothing(found, box, "No part of the lesion is solid")
    caption = f"The caliper spans the largest solid part, above {SOLID:.0f} HU."
    return box.drawing(box.only(axes.slice), caption, calipers=[(axes.slice, axes.ends[0])])


def longest_axis(found: Survey, box: Box) -> float:
    first, last = _furthest_points(found, box)
    return max(float(np.linalg.norm(first - last)), found.axes.long)


def draw_longest_axis(found: Survey, box: Box) -> Drawing:
    ends = _furthest_points(found, box)
    slices = sorted({round(height / box.spacing[0]) for height in ends[:, 2]})
    weights = np.sum([box.only(at) for at in slices], 0)
    marks = [(at, ends[:, :2]) for at in slices]
    if len(slices) == 1:
        return box.drawing(weights, "The caliper is the longest line through the lesion.", calipers=marks)
    # A caliper would be labelled with the shadow's length, which is not the measurement.
    first, last = box.slices[slices] + 1
    caption = f"The longest line runs from slice {first} to slice {last}. Its shadow is drawn on each."
    return box.drawing(weights, caption, lines=marks)


def _solid_axes(found: Survey, box: Box) -> Axes | None:
    solid = found.body & (found.smooth > SOLID)
    if not solid.any():
        return None
    axes = find_axes(trace(_body(solid, box.spacing), box.spacing))
    return axes if axes.long < found.axes.long else found.axes


def _furthest_points(found: Survey, box: Box) -> np.ndarray:
    """(end, x y and z), in mm."""
    hulls = [
        (index, cv2.convexHull(curve.astype(np.float32))[:, 0])
        for index, curve in curves(trace(found.body, box.spacing))
    ]
    points = np.vstack([np.column_stack([hull, np.full(len(hull), index * box.spacing[0])]) for index, hull in hulls])
    # Only points far from the middle can beat a pair that is already known.
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    known = np.linalg.norm(points - points[radii.argmax()], axis=1).max()
    points = points[radii + radii.max() >= known - 1e-6]
    return points[list(np.divmod(cdist(points, points, "sqeuclidean").argmax(), len(points)))]


def _body(lesion: np.ndarray, spacing: Spacing) -> np.ndarray:
    """Its largest piece that a disc can sweep, and the pixel around that, which the disc rounds off."""
    held = bounds(lesion)
    # One call for all slices, with empty rows to keep each from the next.
    slices, height, width = lesion[held].shape
    framed = np.zeros((slices, height + 2, width + 2), np.uint8)
    framed[:, 1:-1, 1:-1] = lesion[held]
    tall = framed.reshape(-1, width + 2)
    depth = cv2.distanceTransform(tall, cv2.DIST_L2, 5).max() - 0.5
    radius = min(_NARROW * depth * min(spacing[1:]), _WIDEST_VESSEL_MM / 2)
    rows, columns = (np.arange(-(radius // step), radius // step + 1) * step for step in spacing[1:])
    disc = (np.hypot(rows[:, None], columns) <= radius).view(np.uint8)
    swept = cv2.morphologyEx(tall, cv2.MORPH_OPEN, disc).reshape(framed.shape)[:, 1:-1, 1:-1]
    pieces, _ = ndimage.label(swept, np.ones((3, 3, 3)))
    body = np.zeros_like(lesion)
    body[held] = grown(pieces == np.bincount(pieces[pieces > 0]).argmax()) & lesion[held]
    return body
