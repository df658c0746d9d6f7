"""Sections of whole chests, model-labelled: the first lung network proposes, and rules in 3D correct it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT, find_lungs
from pellucid.core.cases import ImageFile
from pellucid.networks.shipped import LUNGS_1
from pellucid.reading.images import read_volume
from training.lungs.canvas import PIXEL_MM, SIDE, Random, Section, blur, distance_to, placed

_AERATED_BELOW_HU = -450
_VESSEL_MM = 4.5  # the radius of the widest that counts as lung
_HILUM_MM = (50, 35, 72)
_LARGEST_VESSEL_MM3 = 15_000
_BEYOND_LUNG_MM = 70  # how far the neck and the abdomen are shown
_THICKNESSES_MM = (1, 2, 3, 5, 5, 8)


@dataclass(frozen=True, eq=False)
class Chest:
    """Maps are (slice, row, column), on the canvas."""

    hounsfield: np.ndarray
    sides: np.ndarray
    doubt: np.ndarray
    step_mm: float


def scan_folders(folder: Path) -> list[Path]:
    """Each patient's fullest series."""
    by_patient = ({file.parent for file in patient.rglob("*.dcm")} for patient in sorted(folder.iterdir()))
    return [max(series, key=lambda path: len(list(path.iterdir()))) for series in by_patient if series]


def labelled_chest(series: Path) -> Chest:
    volume = read_volume(ImageFile(series))
    step, pixel, _ = volume.spacing
    spacing = (step, PIXEL_MM, PIXEL_MM)
    hounsfield = np.stack([placed(pixels, pixel, -1000) for pixels in volume.voxels])
    proposed = find_lungs(volume, network=LUNGS_1).labels
    aerated = ndimage.gaussian_filter(hounsfield, (0, 0.4, 0.4)) < _AERATED_BELOW_HU
    sides = np.zeros(hounsfield.shape, np.uint8)
    doubt = np.zeros(hounsfield.shape, bool)
    for side in (RIGHT, LEFT):
        own = np.stack([placed(part == side, pixel, 0) > 0.5 for part in proposed])
        # Only air that joins the lung counts, so the bowel drops out, and with the dense parts so do the domes.
        core = _largest(own & aerated)
        air = _largest(ndimage.binary_dilation(core, np.ones((1, 3, 3))) & aerated)
        with_vessels = _within(~_within(air, _VESSEL_MM, spacing), _VESSEL_MM, spacing)
        lung = np.stack([ndimage.binary_fill_holes(part) for part in ~with_vessels])
        sides[~with_vessels] = side
        # What the first network took for lung, and is neither air nor vessel, is a tumour, a hilum or a dome.
        solid = (own | lung) & with_vessels & ~_beneath(air)
        doubt |= _within(_without_hilum(~_within(~solid, 3, spacing), air, step), 6, spacing)
        doubt |= own & aerated & with_vessels & ~_beneath(air)
    return Chest(hounsfield, sides, doubt, step)


def sections(chest: Chest, count: int, random: Random) -> Iterator[Section]:
    """At random heights, and as thick as scanners make them."""
    with_lung = np.flatnonzero(chest.sides.any(axis=(1, 2)))
    beyond = round(_BEYOND_LUNG_MM / chest.step_mm)
    heights = np.arange(max(with_lung[0] - beyond, 0), min(with_lung[-1] + beyond // 2, len(chest.sides)))
    # The domes are where a slice alone is hardest to read.
    weights = 1.0 + (np.abs(np.interp(heights, with_lung[[0, -1]], (0, 1), -1) - 0.2) < 0.2)
    for first in random.choice(heights, count, p=weights / weights.sum()):
        taken = slice(first, first + max(1, round(random.choice(_THICKNESSES_MM) / chest.step_mm)))
        image = chest.hounsfield[taken].mean(axis=0)
        sides = chest.sides[taken]
        lung = (sides > 0).mean(axis=0)
        left = distance_to((sides == LEFT).any(axis=0)) < distance_to((sides == RIGHT).any(axis=0))
        gas = (image < -900) & (distance_to(lung > 0.2) > 2)
        yield Section(image, blur(lung, 0.5), blur(left, 0.5), blur(gas, 0.5), chest.doubt[taken].mean(axis=0))


def _without_hilum(solid: np.ndarray, air: np.ndarray, step_mm: float) -> np.ndarray:
    """Small masses near the chest's middle are vessels, which the network must learn are no disease."""
    parts, count = ndimage.label(solid)
    numbers = np.arange(1, count + 1)
    height, row, _ = ndimage.center_of_mass(air)
    offsets = np.reshape(ndimage.center_of_mass(solid, parts, numbers), (-1, 3)) - (height, row, SIDE / 2)
    is_central = (np.abs(offsets * (step_mm, PIXEL_MM, PIXEL_MM)) < _HILUM_MM).all(axis=1)
    is_small = np.bincount(parts.ravel())[1:] * step_mm * PIXEL_MM**2 < _LARGEST_VESSEL_MM3
    return solid & ~np.isin(parts, numbers[is_central & is_small])


def _largest(mask: np.ndarray) -> np.ndarray:
    parts, _ = ndimage.label(mask)
    return parts == np.bincount(parts[parts > 0]).argmax()


def _within(mask: np.ndarray, radius_mm: float, spacing: tuple[float, ...]) -> np.ndarray:
    offsets = np.meshgrid(
        *(np.arange(-(radius_mm // step), radius_mm // step + 1) * step for step in spacing), indexing="ij"
    )
    return ndimage.binary_dilation(mask, np.linalg.norm(offsets, axis=0) <= radius_mm)


def _beneath(air: np.ndarray) -> np.ndarray:
    """Where no lung lies further towards the feet."""
    return ~np.logical_or.accumulate(air, axis=0)
