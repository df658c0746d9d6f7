"""A scan as its reader is to see it."""

from collections.abc import Sequence

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity
from pellucid.core.places import Picture
from pellucid.evidence.scans.grey import CT_WINDOW, grey_window, to_bytes
from pellucid.evidence.scans.outlines import bounds, edges
from pellucid.evidence.scans.view import View

# The paper preset has 276 features; drawing them all would make a page of hundreds of megabytes.
MOST_DRAWN = 20
_SLICES_DRAWN_PER_VALUE = 3
_SLICES_DRAWN_EVENLY = 24
_CONTEXT_PIXELS = 14


def slices_to_draw(shares: Sequence[np.ndarray], candidates: np.ndarray) -> list[int]:
    """Each value's deciding slices, and an even spread of the others so that a page stays small."""
    spread = candidates[np.linspace(0, len(candidates) - 1, _SLICES_DRAWN_EVENLY).round().astype(int)]
    deciding = [
        at for share in shares for at in np.argsort(-share, kind="stable")[:_SLICES_DRAWN_PER_VALUE] if share[at]
    ]
    return sorted({*spread.tolist(), *map(int, deciding)})


def scan_picture(view: View, drawings: Sequence[Drawing]) -> Picture:
    """Cut down to the region, and to whatever is drawn around it. `drawings` come weightiest first."""
    volume, regions, depth = view.volume, view.regions, len(view.volume.voxels)
    candidates, low, high, sample = np.arange(depth), np.zeros(2, int), np.array(volume.voxels.shape[:0:-1]), None
    if regions is not None:
        inside = regions.union
        _, rows, columns = bounds(inside)
        marks = [points for drawing in drawings for _, points in drawing.marks()]
        corners = np.concatenate([[(columns.start, rows.start), (columns.stop, rows.stop)], *marks])
        low, high = np.maximum(corners.min(axis=0) - _CONTEXT_PIXELS, 0), corners.max(axis=0) + _CONTEXT_PIXELS
        candidates = np.flatnonzero(inside.any(axis=(1, 2)))
        sample = volume.voxels[inside] if volume.intensity is Intensity.ARBITRARY else None
    window = grey_window(volume.intensity, volume.voxels if sample is None else sample)
    (left, top), (right, bottom) = map(int, low), map(int, high)
    shown = slices_to_draw([drawing.slice_shares for drawing in drawings[:MOST_DRAWN]], candidates)
    masks = [mask for _, mask in regions.items()] if regions else []
    return Picture(
        frames={at: to_bytes(volume.voxels[at, top:bottom, left:right], window) for at in shown},
        depth=depth,
        origin=(left, top),
        geometry=volume.geometry,
        region={at: [points for mask in masks for points in edges(mask[at])] for at in shown if masks},
        region_name=view.region_name,
        caption="Shown from {:g} to {:g} HU.".format(*CT_WINDOW) if volume.intensity is Intensity.HOUNSFIELD else "",
    )
