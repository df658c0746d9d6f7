"""Masks, brought onto their image's grid."""

from pathlib import Path

import numpy as np
from PIL import ImageOps

from pellucid.core.errors import InputError
from pellucid.core.images import Mask, Photo, Volume
from pellucid.reading import pictures
from pellucid.reading.images import read_grid, require_file
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with

# Values up to this are labels, all inside; a higher peak is white, with compression noise below half of it.
_HIGHEST_LABEL = 63
_SHARE_THAT_MUST_OVERLAP = 0.9


def read_mask(path: Path, image: Volume | Photo) -> Mask:
    values, affine = _values(path)
    peak = float(values.max())
    inside = values > (peak / 2 if peak > _HIGHEST_LABEL else 0.5)
    if not inside.any():
        raise InputError(f"{path}: the mask is empty. Draw the region again, or remove the case.")
    shape = (1, *image.pixels.shape[:2]) if isinstance(image, Photo) else image.voxels.shape
    image_affine = image.affine if isinstance(image, Volume) else None
    if affine is not None and image_affine is not None:
        return Mask(_aligned(inside, np.linalg.solve(affine, image_affine), shape, path))
    if isinstance(image, Volume) and (affine is None) != (image_affine is None):
        raise InputError(
            f"{path}: only one of the scan and its mask has an orientation, so they cannot be aligned. "
            "Save both in a format that has one, such as NIfTI."
        )
    if inside.shape != shape:
        raise InputError(
            f"{path}: the mask is {'x'.join(map(str, inside.shape))} and its image is "
            f"{'x'.join(map(str, shape))}. Save the mask at the upright image's size."
        )
    return Mask(inside[0] if isinstance(image, Photo) else inside)


def _values(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    require_file(path)
    if path.is_file() and ends_with(path, PICTURE_ENDINGS):
        with pictures.open_picture(path) as picture:
            if pictures.page_count(picture) == 1:
                values = pictures.upright_pixels(picture)
                if picture.has_transparency_data and not values.any():  # drawn in black on a clear layer
                    opacity = np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))[..., 3]
                    values = opacity - opacity.min()
                if values.ndim == 3:
                    values = np.maximum(np.maximum(values[..., 0], values[..., 1]), values[..., 2])
                return values[None], None
    grid = read_grid(path)
    return grid.voxels, grid.affine


def _aligned(inside: np.ndarray, to_mask: np.ndarray, shape: tuple[int, ...], path: Path) -> np.ndarray:
    """`to_mask` maps the scan's voxel indices to the mask's."""
    if inside.shape == shape and (np.abs(to_mask - np.eye(4))[:3] @ [*shape, 1]).max() < 0.1:
        return inside
    from scipy.ndimage import affine_transform

    moved = affine_transform(inside.view(np.uint8), to_mask, output_shape=shape, order=0, mode="grid-constant")
    points = np.argwhere(inside)
    points = points[:: max(1, len(points) // 10_000)]
    to_scan = np.linalg.inv(to_mask)
    in_scan = points @ to_scan[:3, :3].T + to_scan[:3, 3]
    overlap = ((in_scan > -0.501) & (in_scan < np.array(shape) - 0.499)).all(axis=1).mean()
    if overlap < _SHARE_THAT_MUST_OVERLAP or not moved.any():
        raise InputError(
            f"{path}: the mask lies elsewhere: {overlap:.0%} of it is within the scan, on "
            f"{np.count_nonzero(moved)} voxels. Check that it belongs to this scan and kept its origin."
        )
    return moved.view(np.bool_)
