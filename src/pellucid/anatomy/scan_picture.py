"""A scan as its reader is to see it."""

from collections.abc import Sequence

import numpy as np

from pellucid.anatomy.grey import grey_window, to_bytes
from pellucid.anatomy.outlines import bounds, edges
from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume
from pellucid.core.places import Picture
from pellucid.core.regions import Regions

# The paper preset has 276 features; drawing them all would make a page of hundreds of megabytes.
MOST_DRAWN = 20
_SLICES_DRAWN_PER_VALUE = 3
_SLICES_DRAWN_EVENLY = 24
_MOST_FRAMES = 400
_FOCUS_PIXELS = 14
_CONTEXT_PIXELS = 80  # around a lesion, for a reader who zooms out
# One byte serves every window, with the finest steps where the soft-tissue window needs them.
_HOUNSFIELD = np.interp(np.arange(256), (0, 90, 205, 255), (-1024, -170, 250, 1500))
_BYTES = np.rint(np.interp(np.arange(-1024, 1501), _HOUNSFIELD, np.arange(256))).astype(np.uint8)


def slices_to_draw(shares: Sequence[np.ndarray], candidates: np.ndarray, most: int = _SLICES_DRAWN_EVENLY) -> list[int]:
    """Each value's deciding slices, and an even spread of the others so that a page stays small."""
    spread = candidates[np.linspace(0, len(candidates) - 1, min(most, len(candidates))).round().astype(int)]
    deciding = [
        at for share in shares for at in np.argsort(-share, kind="stable")[:_SLICES_DRAWN_PER_VALUE] if share[at]
    ]
    return sorted({*spread.tolist(), *map(int, deciding)})


def scan_picture(
    volume: Volume, regions: Regions | None, drawings: Sequence[Drawing], with_context: bool, every_slice: bool
) -> Picture:
    """Cut down to the region, and to whatever is drawn around it. `drawings` come weightiest first."""
    depth = len(volume.voxels)
    size = np.array(volume.voxels.shape[:0:-1])
    first = 0
    stop = depth
    low = np.zeros(2)
    high = size
    sample = volume.voxels
    if regions is not None:
        inside = regions.union
        slices, rows, columns = bounds(inside)
        marks = [points for drawing in drawings for _, points in drawing.marks()]
        corners = np.concatenate([[(columns.start, rows.start), (columns.stop, rows.stop)], *marks])
        low = corners.min(axis=0) - _FOCUS_PIXELS
        high = corners.max(axis=0) + _FOCUS_PIXELS
        held = [
            slices.start - 1,
            slices.stop,
            *(at for item in drawings for at in np.flatnonzero(item.slice_shares).tolist()),
        ]
        first = max(min(held), 0)
        stop = min(max(held) + 1, depth)
        sample = volume.voxels[inside] if volume.intensity is Intensity.ARBITRARY else sample
    context = _CONTEXT_PIXELS if with_context else 0
    (left, top), (right, bottom) = np.clip([low - context, high + context], 0, size).astype(int).tolist()
    shares = [drawing.slice_shares for drawing in drawings[:MOST_DRAWN]]
    shown = slices_to_draw(shares, np.arange(first, stop), depth if every_slice else _MOST_FRAMES)
    is_ct = volume.intensity is Intensity.HOUNSFIELD
    window = grey_window(volume.intensity, sample)

    def frame(at: int) -> np.ndarray:
        values = volume.voxels[at, top:bottom, left:right]
        return _BYTES[np.clip(values, -1024, 1500).astype(np.int16) + 1024] if is_ct else to_bytes(values, window)

    # Outlines are filled by turns, so regions that overlap would cancel. Each is drawn with its own evidence.
    outlined = regions.union if regions else None
    return Picture(
        frames={at: frame(at) for at in shown},
        depth=depth,
        shape=volume.voxels.shape,
        origin=(left, top),
        geometry=volume.geometry,
        region={} if outlined is None else {at: edges(outlined[at]) for at in shown},
        hounsfield=_HOUNSFIELD if is_ct else None,
        focus=tuple(np.clip([low, high], 0, size).ravel().tolist()),
    )
