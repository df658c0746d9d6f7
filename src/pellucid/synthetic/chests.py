"""Synthetic chest phantoms in Hounsfield units: a body, two lungs, vessels, and disease where asked."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

SHAPE = (12, 160, 192)
SPACING = (16.0, 1.9, 1.9)
FINDINGS = ("normal", "ground glass", "consolidation")


@dataclass(frozen=True, eq=False)
class Chest:
    voxels: np.ndarray
    lungs: np.ndarray
    disease: np.ndarray


def make_chest(seed: int, finding: str = "normal") -> Chest:
    """Ground glass lies anywhere in the lungs; consolidation touches the chest wall."""
    from scipy.ndimage import gaussian_filter

    random = np.random.default_rng(seed)
    axes = [(np.arange(side) - (side - 1) / 2) * step for side, step in zip(SHAPE, SPACING, strict=True)]
    z, y, x = np.meshgrid(*axes, indexing="ij", sparse=True)
    size = random.uniform(0.88, 1.04)
    y = y / size
    x = x / size
    taper = np.sqrt(1 - (z / 140) ** 2)
    heart = ((x - 15) / 48) ** 2 + ((y + 22) / 46) ** 2 < 1
    lungs = (((np.abs(x) - 72) / 58) ** 2 + (y / 84) ** 2 < taper**2) & ~heart

    def texture(blur: float) -> np.ndarray:
        field = gaussian_filter(random.standard_normal(SHAPE), (0, blur, blur))
        return field / field.std()

    voxels = np.where((x / 165) ** 2 + (y / 118) ** 2 + 0 * z < 1, 35.0, -1000.0)
    voxels[np.broadcast_to(x**2 + (y - 72) ** 2 < 15**2, SHAPE)] = 450
    voxels[lungs] = (random.uniform(-880, -820) + 12 * texture(3))[lungs]
    voxels[lungs & (texture(1.0) > 2.35)] = -60
    disease = np.zeros(SHAPE, bool)
    for _ in range(0 if finding == "normal" else random.integers(2, 5)):
        side = random.choice([-1, 1])
        height = random.uniform(-55, 55)
        angle = random.uniform(-1.1, 1.1)
        reach = np.sqrt(1 - (height / 140) ** 2) * (0.97 if finding == "consolidation" else random.uniform(0, 0.7))
        centre_x = side * (72 + 58 * reach * np.cos(angle))
        centre_y = 84 * reach * np.sin(angle)
        distance = np.sqrt((x - centre_x) ** 2 + (y - centre_y) ** 2 + ((z - height) / 1.3) ** 2)
        disease |= lungs & (distance < random.uniform(16, 26) + 1.5 * texture(3))
    density = 25 + 10 * texture(2) if finding == "consolidation" else random.uniform(-620, -500) + 40 * texture(2)
    voxels[disease] = np.maximum(voxels, density)[disease]
    voxels = gaussian_filter(voxels, (0, 0.6, 0.6)) + random.uniform(10, 22) * random.standard_normal(SHAPE)
    return Chest(np.rint(np.maximum(voxels, -1024)).astype(np.int16), lungs, disease)


def save_scan(voxels: np.ndarray, spacing: tuple[float, float, float], path: Path) -> None:
    """(slice, row, column) as NIfTI."""
    from nibabel.nifti1 import Nifti1Image

    path.parent.mkdir(parents=True, exist_ok=True)
    Nifti1Image(voxels.T, np.diag([-spacing[2], -spacing[1], spacing[0], 1])).to_filename(path)


def write_chests(folder: Path, count: int, seed: int = 0, three_classes: bool = False) -> Path:
    """Write phantoms and their label sheet, a quarter of them for testing, and return the sheet."""
    rows = [["path", "label", "split"]]
    period = 3 if three_classes else 2
    for number in range(count):
        finding = FINDINGS[number % 3] if three_classes else FINDINGS[number % 2 * (1 + number // 2 % 2)]
        name = f"synthetic-chest-{number:03}.nii.gz"
        save_scan(make_chest(seed * 100_000 + number, finding).voxels, SPACING, folder / name)
        label = finding if three_classes or finding == "normal" else "pneumonia"
        rows.append([name, label, "test" if number // period >= 0.75 * count / period else "train"])
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder / "labels.csv"
