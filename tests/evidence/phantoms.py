"""Synthetic shapes and lesions with known answers."""

import numpy as np
from scipy.ndimage import gaussian_filter

from pellucid.anatomy.forms import Region
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from pellucid.core.regions import Regions

LUNG, GROUND_GLASS, TISSUE, CALCIUM = -850, -620, 30, 600
SPACING = (1.25, 0.7, 0.7)


def grid(spacing=SPACING, reach=22, seed=0, turn=0.0):
    """z, y and x in mm from a centre that lies between voxels, turned within the slice."""
    shifts = np.random.default_rng(seed).random(3)
    steps = [
        (np.arange(-int(reach / step) - 1, int(reach / step) + 1) + shift) * step
        for step, shift in zip(spacing, shifts, strict=True)
    ]
    z, y, x = np.meshgrid(*steps, indexing="ij")
    return z, y * np.cos(turn) - x * np.sin(turn), x * np.cos(turn) + y * np.sin(turn)


def blank(inside, spacing=SPACING):
    return Volume(np.zeros(inside.shape, np.int16), Intensity.HOUNSFIELD, Geometry.from_spacing(spacing))


def scan(*layers, around=LUNG, blur=0.4, noise=15, seed=0, spacing=SPACING):
    """Each layer is (where, HU), and covers those before it."""
    voxels = np.full(layers[0][0].shape, float(around))
    for where, level in layers:
        voxels[where] = level
    voxels = gaussian_filter(voxels, (0, blur / spacing[1], blur / spacing[2]))
    voxels += np.random.default_rng(seed).normal(0, noise, voxels.shape)
    return Volume(voxels.round().astype(np.int16), Intensity.HOUNSFIELD, Geometry.from_spacing(spacing))


def ball(radius, x=0.0):
    depth, down, across = grid()
    return depth**2 + down**2 + (across - x) ** 2 < radius**2


def rays(count, length):
    """Fins 1.2 mm wide, through every slice. The first points along x."""
    fins = [grid(turn=2 * np.pi * number / count) for number in range(count)]
    return np.any([(np.abs(y) < 0.6) & (x > 0) & (x < length) for _, y, x in fins], axis=0)


def lobed(radius, depth):
    """Four lobes, which reach `depth` mm beyond the radius, as the notches fall short of it."""
    z, y, x = grid()
    return np.sqrt(z**2 + y**2 + x**2) < radius + depth * np.cos(4 * np.arctan2(y, x))


def symmetries(volume, inside):
    """Quarter turns and flips, which between them generate all sixteen."""
    between, down, across = volume.spacing
    for move, spacing in (
        (lambda array: np.rot90(array, axes=(1, 2)), (between, across, down)),
        (lambda array: array[:, :, ::-1], volume.spacing),
        (lambda array: array[::-1], volume.spacing),
    ):
        yield Volume(move(volume.voxels), volume.intensity, Geometry.from_spacing(spacing)), move(inside)


def in_mm(points, spacing=SPACING):
    """A drawing's points, as x and y from the centre of `grid`."""
    _, y, x = grid(spacing)
    return points * spacing[:0:-1] + (x[0, 0, 0], y[0, 0, 0])


def masked_view(volume, inside):
    return ScanView(volume, Regions({"lesion": inside}, volume.geometry), Region.MASK, masked=True)
