"""A mask file's values as labels. Labels are kept, and only a lossy or soft mask is cut at a level."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from pellucid.core.errors import InputError
from pellucid.reading import pictures
from pellucid.reading.voxels import AIR_FLOOR

# Whole numbers that stay this low are never shades of white.
_DIMMEST_WHITE = 63
_SLICES_SAMPLED = 8
_MOST_PLAIN_LEVELS = 8


def picture_values(path: Path, pixels: np.ndarray) -> np.ndarray:
    """One number a pixel, zero outside: a palette's index, the brightest channel, or a clear layer's opacity."""
    if pixels.ndim == 2 and pixels.any():
        return pixels
    if pixels.ndim == 3:
        with pictures.open_picture(path) as picture:
            if picture.mode == "P":
                return _indices(ImageOps.exif_transpose(picture))
            if picture.has_transparency_data and not pixels.any():  # drawn in black
                opacity = np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))[..., 3]
                return opacity - opacity.min()
        return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    return pixels


def _indices(picture: Image.Image) -> np.ndarray:
    """Index 0 is outside, unless a program sorted the palette and left black, white or clear around the edge."""
    indices = np.asarray(picture)
    strip = picture.crop((0, 0, 256, 1))
    strip.putdata(range(256))
    colours = np.asarray(strip.convert("RGBA"))[0].astype(np.int64)
    shown = colours[:, :3] * (colours[:, 3:] > 0)
    used = np.flatnonzero(np.bincount(indices.ravel()))
    if len(used) > _MOST_PLAIN_LEVELS and not np.ptp(shown[used], axis=1).any() and shown[indices[0, 0], 0] < 128:
        return shown[:, 0].astype(np.uint8)[indices]  # shades of grey, in whatever order
    outside = np.bincount(np.concatenate([indices[0], indices[-1], indices[:, 0], indices[:, -1]])).argmax()
    is_plain = shown[outside].max() == 0 or shown[outside].min() == 255
    if outside == 0 or not is_plain or (shown[0].max() == 0 and used[0] == 0) or len(used) == 1:
        return indices if len(used) > 1 else np.full_like(indices, shown[outside].any() and outside > 0)
    swapped = np.arange(256, dtype=np.uint8)
    swapped[0] = outside
    swapped[outside] = 0
    return swapped[indices]


def as_labels(values: np.ndarray, lossy: bool, path: Path) -> np.ndarray:
    """Whole numbers from (slice, row, column) values, with 0 outside."""
    peak = float(values.max())
    if peak <= 0:
        return np.zeros(values.shape, np.uint8)
    if lossy:
        _refuse_picture(values, peak, path)
        return _above(values, peak / 2 if peak > _MOST_PLAIN_LEVELS else 0.5)
    if values.dtype.kind == "f":
        # Resampling leaves 0.99998, and a picture's labels come divided by 255.
        for scale in (1, 255) if peak <= 0.5 else (1,):
            if peak * scale > 0.5 and all(np.abs(part * scale - np.rint(part * scale)).max() < 1e-3 for part in values):
                whole = np.empty(values.shape, np.min_scalar_type(round(peak * scale)))
                for at, part in enumerate(values):
                    whole[at] = np.rint(part * scale).clip(0)
                if scale == 1 or len(np.unique(_sample(whole))) <= _MOST_PLAIN_LEVELS:
                    return as_labels(whole, lossy, path)
        if all(((part == 0) | (part == peak)).all() for part in values):
            return _above(values, 0)
        if peak <= _DIMMEST_WHITE:
            return _above(values, 0.5)
    elif peak <= _DIMMEST_WHITE or not _is_shaded(_sample(values), peak):
        return values if values.dtype.kind == "u" else np.maximum(values, 0)
    _refuse_picture(values, peak, path)
    return _above(values, peak / 2) if _fades(_sample(values), peak) else (values != 0).view(np.uint8)


def _above(values: np.ndarray, level: float) -> np.ndarray:
    return (values > level).view(np.uint8)


def _sample(values: np.ndarray) -> np.ndarray:
    """Some of the slices that hold anything."""
    filled = np.flatnonzero(values.any(axis=(1, 2)))
    return values[filled[:: -(-len(filled) // _SLICES_SAMPLED)]]


def _is_shaded(sample: np.ndarray, peak: float) -> bool:
    """Labels fill patches, where shades change from one pixel to the next, or in steps of one or two."""
    levels = len(np.unique(sample[(sample > 0) & (sample < peak)]))
    if levels < 3:
        return False
    pairs = changes = small_changes = 0
    for one, other in ((sample[:, 1:], sample[:, :-1]), (sample[:, :, 1:], sample[:, :, :-1])):
        inside = (one > 0) & (other > 0) & ((one < peak) | (other < peak))
        steps = np.abs(one[inside].astype(np.float32) - other[inside])
        pairs = pairs + steps.size
        changes = changes + int(np.count_nonzero(steps))
        small_changes += int(np.count_nonzero((steps > 0) & (steps <= 2)))
    return changes > 0.4 * pairs or (levels > _DIMMEST_WHITE and small_changes > 0.9 * changes)


def _fades(sample: np.ndarray, peak: float) -> bool:
    """A soft mask dims towards its edge, where a cut-out of an image stops short."""
    inside = (sample > 0).view(np.uint8)
    edge = sample[np.stack([part > cv2.erode(part, np.ones((3, 3), np.uint8)) for part in inside])]
    return edge.size == 0 or bool((edge < 0.3 * peak).mean() > 0.1)


def _refuse_picture(values: np.ndarray, peak: float, path: Path) -> None:
    """A mask is mostly dark or white, where an image is mostly in between, or far below zero."""
    sample = _sample(values)
    if peak > _DIMMEST_WHITE and ((abs(sample) > 0.1 * peak) & (sample < 0.8 * peak)).mean() > 0.5:
        raise InputError(f"{path}: it holds an image's shades, not a mask. Give the file of the outlined region.")


def cut_out_of(values: np.ndarray, voxels: np.ndarray, path: Path) -> np.ndarray | None:
    """The region, where a mask keeps the scan's own values on a background of zero or air."""
    backgrounds: set[float] = set()
    for part, scan in zip(values, voxels, strict=True):
        other = part[(part != scan) & ((part > AIR_FLOOR) | (scan != AIR_FLOOR))]
        backgrounds |= {float(other.min()), float(other.max())} if other.size else set()
        if len(backgrounds) > 1 or max(backgrounds, default=0) > 0:
            return None
    if not backgrounds:
        raise InputError(f"{path}: it is the scan itself, not a mask. Give the file of the outlined region.")
    from scipy.ndimage import binary_fill_holes

    (background,) = backgrounds
    inside = values != background
    for at in np.flatnonzero(inside.any(axis=(1, 2))):
        inside[at] |= binary_fill_holes(inside[at]) & (voxels[at] == background)  # water is 0 too
    return inside.view(np.uint8)
