"""Synthetic lung nodules in Hounsfield units: smooth or spiculated, some of them calcified."""

import csv
from pathlib import Path

import numpy as np

from pellucid.synthetic.chests import save_scan

SHAPE = (13, 64, 64)
SPACING = (2.5, 0.7, 0.7)


def make_nodule(seed: int, malignant: bool) -> tuple[np.ndarray, np.ndarray]:
    """A crop and its mask. A malignant one has spikes and tends to be larger, and a benign one may hold calcium."""
    from scipy.ndimage import gaussian_filter

    random = np.random.default_rng(seed)
    axes = [(np.arange(side) - (side - 1) / 2) * step for side, step in zip(SHAPE, SPACING, strict=True)]
    z, y, x = np.meshgrid(*axes, indexing="ij")
    angle = np.arctan2(y, x)
    away = np.sqrt(x**2 + y**2 + z**2)
    radius = random.uniform(5, 10) if malignant else random.uniform(3, 7)
    lobes = sum(
        random.uniform(0, 0.11 if malignant else 0.03) * np.sin(k * angle + random.uniform(0, 7)) for k in (2, 3, 5)
    )
    inside = away < radius * (1 + lobes)
    voxels = np.where(inside, 35.0, random.uniform(-880, -800))
    for direction in random.uniform(-np.pi, np.pi, random.integers(4, 10) if malignant else 0):
        along = x * np.cos(direction) + y * np.sin(direction)
        across = y * np.cos(direction) - x * np.sin(direction)
        taper = 1 - along / (radius + random.uniform(4, 8))
        voxels[(along > 0) & (np.abs(across) < 1.3 * taper) & (np.abs(z) < 0.5 * radius) & ~inside] = -100
    if not malignant and random.random() < 0.35:
        voxels[away < 0.6 * radius] = 600
    voxels = gaussian_filter(voxels, (0.3, 0.8, 0.8)) + random.normal(0, 18, SHAPE)
    return np.rint(voxels).astype(np.int16), inside


def write_nodules(folder: Path, count: int, seed: int = 0) -> Path:
    """Write crops, masks and their label sheet, a quarter of them for testing, and return the sheet."""
    rows = [["path", "mask", "label", "split"]]
    for number in range(count):
        name = f"synthetic-nodule-{number:03}"
        malignant = bool(number % 2)
        voxels, inside = make_nodule(seed * 100_000 + number, malignant)
        save_scan(voxels, SPACING, folder / f"{name}.nii.gz")
        save_scan(inside.astype(np.uint8), SPACING, folder / f"{name}-mask.nii.gz")
        split = "test" if number >= 0.75 * count else "train"
        rows.append([f"{name}.nii.gz", f"{name}-mask.nii.gz", "malignant" if malignant else "benign", split])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "labels.csv"
