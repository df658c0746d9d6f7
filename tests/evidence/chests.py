"""Synthetic chests for the tests of the lungs and their findings."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter

from pellucid.core.geometry import Geometry
from pellucid.core.images import Intensity, Volume
from pellucid.synthetic.chests import SHAPE, SPACING, Chest

Z, Y, X = np.meshgrid(
    *[(np.arange(side) - (side - 1) / 2) * step for side, step in zip(SHAPE, SPACING, strict=True)], indexing="ij"
)
WINDOWS = {"lung": (-1350, 150), "narrow lung": (-1000, 200), "wide": (-1024, 1500), "soft tissue": (-160, 240)}


def scan(voxels):
    return Volume(voxels, Intensity.HOUNSFIELD, Geometry(Geometry.from_spacing(SPACING).affine))


def exported(voxels, window="lung"):
    black, white = WINDOWS[window] if isinstance(window, str) else window
    return Volume(np.rint(np.clip((voxels - black) / (white - black), 0, 1) * 255).astype(np.uint8), Intensity.GREY)


def dice(first, second):
    return 2 * np.count_nonzero(first & second) / (np.count_nonzero(first) + np.count_nonzero(second))


def turned(stack, degrees, outside=0):
    """On a canvas with room for the corners."""
    stack = np.pad(stack, ((0, 0), (40, 40), (24, 24)), constant_values=outside).astype(np.float32)
    turn = cv2.getRotationMatrix2D((119.5, 119.5), degrees, 1)
    return np.stack([cv2.warpAffine(part, turn, (240, 240), borderValue=outside) for part in stack])


def painted(voxels, region, value):
    share = gaussian_filter(region.astype(float), (0, 0.6, 0.6))
    noise = np.random.default_rng(0).normal(0, 12, SHAPE)
    return np.rint(voxels + (value + noise - voxels) * share).astype(np.int16)


def with_neighbours(chest):
    """Adds ribs, a trachea, and a diaphragm over the liver and a stomach with gas. Also gives each by name."""
    depth = distance_transform_edt(~chest.lungs, (1e6, 1, 1)) * SPACING[1]
    ribs = (depth > 2) & (depth < 10) & (np.abs(X) > 70) & (np.sin(np.arctan2(Y, np.abs(X)) * 11 + Z) > 0)
    parts = {
        "trachea": (Z > 30) & (np.hypot(X, Y - 30) < 9),
        "diaphragm": (Z < -60) & (np.hypot(X / 112, (Y + 28) / 74) < 1),
        "stomach": (Z < -60) & (np.hypot((X - 50) / 30, (Y + 25) / 24) < 1) & (Y < -20),
    }
    voxels = painted(chest.voxels, ribs, 500)
    for name, region in parts.items():
        voxels = painted(voxels, region, 45 if name == "diaphragm" else -1000)
    lungs = chest.lungs & ~parts["diaphragm"] & ~parts["trachea"]
    return Chest(voxels, lungs, chest.disease & lungs), parts


def five_lobes(lungs, numbers):
    """Numbered as the right upper, middle and lower, and the left upper and lower."""
    right = np.where(Z > 25, numbers[0], np.where(Y < -10, numbers[1], numbers[2]))
    return (np.where(X < 0, right, np.where(Z > Y, numbers[3], numbers[4])) * lungs).astype(np.uint8)
