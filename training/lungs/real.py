"""Sections from chest-ct and lung-nodules, model-labelled by the rules below, and from the demo's phantoms."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from pellucid.core.cases import ImageFile
from pellucid.reading.images import read_volume
from pellucid.synthetic.chests import SPACING, make_chest
from training.lungs.canvas import PIXEL_MM, SIDE, Section, X, Y, blur, distance_to, placed

# Slices of the one patient in chest-ct, counted from the feet.
_LAST_WITH_BOWEL = 2
_UNCLEAR = (3, 28)
_WITH_TUMOUR = range(11, 24)
_LARGEST_AIRWAY_MM2 = 700


def real_chest(folder: Path) -> Iterator[Section]:
    """The soft kernel's series gives the truth for both."""
    sharp, soft = (read_volume(ImageFile(path)) for path in sorted(folder.iterdir()) if path.is_dir())
    assert soft.spacing is not None
    for number, pair in enumerate(zip(soft.voxels, sharp.voxels, strict=True)):
        if number not in _UNCLEAR:
            images = [placed(pixels, soft.spacing[1], -1000) for pixels in pair]
            lung, left, gas, doubt = _labelled(images[0], number)
            doubt = np.maximum(doubt, placed(np.zeros(pair[0].shape), soft.spacing[1], 1))
            yield from (Section(image, lung, left, gas, doubt) for image in images)


def _labelled(image: np.ndarray, number: int) -> tuple[np.ndarray, ...]:
    solids, _ = ndimage.label(ndimage.binary_opening(image > -400))
    body = ndimage.binary_fill_holes(solids == np.bincount(solids[solids > 0]).argmax())
    parts, count = ndimage.label(body & (image < -560))
    sides = [np.zeros(image.shape, bool), np.zeros(image.shape, bool)]
    for part in (parts == label for label in range(1, count + 1)):
        is_large = part.sum() * PIXEL_MM**2 > _LARGEST_AIRWAY_MM2
        if Y[part].mean() > 15 if number <= _LAST_WITH_BOWEL else is_large:
            sides[int(X[part].mean() > 0)] |= part
    edge = blur(image, 0.4) < -400
    right, left = (ndimage.binary_fill_holes(_closed(ndimage.binary_dilation(side) & edge, 4)) for side in sides)
    lung = right | left
    doubt = (_closed(right, 30) & ~right & (Y > -25)) if number in _WITH_TUMOUR else np.zeros(image.shape, bool)
    gas = (image < -930) & (distance_to(lung) > 2)
    return blur(lung, 0.5), blur(distance_to(left) < distance_to(right), 0.5), blur(gas, 0.5), blur(doubt, 0.5)


def _closed(region: np.ndarray, radius_mm: float) -> np.ndarray:
    return distance_to(distance_to(region) > radius_mm) > radius_mm


def nodule_crops(folder: Path, count: int) -> Iterator[Section]:
    """A piece of lung, enlarged to fill the canvas, is not a chest."""
    for path in sorted((folder / "image").iterdir())[::3][:count]:
        voxels = read_volume(ImageFile(path)).voxels
        yield Section(cv2.resize(voxels[len(voxels) // 2].astype(np.float32), (SIDE, SIDE)))


def phantoms(count: int) -> Iterator[Section]:
    for seed in range(count):
        chest = make_chest(10**9 + seed)
        number = seed % len(chest.voxels)
        image = placed(chest.voxels[number], SPACING[1], -1000)
        lung = placed(chest.lungs[number], SPACING[1], 0)
        yield Section(image, lung, blur(X > 0, 0.5), blur((image < -930) & (lung < 0.1), 0.5))
