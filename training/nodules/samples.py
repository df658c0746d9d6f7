"""Cubes to learn from. A crop's edge tells its nodule's size, so most nodules are set into a whole chest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from pellucid.anatomy.chest.lungs.finding import find_lungs
from pellucid.core.cases import Case, ImageFile
from pellucid.core.images import Volume
from pellucid.core.regridding import moved
from pellucid.networks.shipped import LUNGS_1
from pellucid.reading.images import read_volume
from pellucid.reading.points import CUBE, STEPS_MM, as_input, cube_of, cube_to_patient
from pellucid.reading.subject import Subject

Random = np.random.Generator
_PLACES = 4000  # of each kind, in a chest
_LUNG_HU = -900


@dataclass(frozen=True, eq=False)
class Nodule:
    volume: Volume
    away: np.ndarray  # millimetres beyond its border, and below 0 within it
    wall: np.ndarray  # the crop without the nodule or any vessel

    @classmethod
    def of(cls, case: Case) -> Nodule:
        subject = Subject(case)
        spacing = subject.volume.spacing
        inside = subject.regions.union
        within = ndimage.distance_transform_edt(np.pad(inside, 1), spacing)[1:-1, 1:-1, 1:-1]
        away = (ndimage.distance_transform_edt(~inside, spacing) - within).astype(np.float32)
        wall = ndimage.grey_opening(np.where(away < 1.5, _LUNG_HU, subject.volume.voxels), (1, 7, 7))
        return cls(subject.volume, away, wall)


@dataclass(frozen=True, eq=False)
class Chest:
    """With some places in it, as LPS millimetres."""

    volume: Volume
    aerated: np.ndarray
    vessels: np.ndarray
    elsewhere: np.ndarray

    @classmethod
    def of(cls, series: Path, random: Random) -> Chest:
        volume = read_volume(ImageFile(series))
        lungs = find_lungs(volume, network=LUNGS_1).labels[:, ::2, ::2] > 0
        voxels = volume.voxels[:, ::2, ::2]
        # The chest's own nodules are too thick to pass for vessels.
        thick = ndimage.maximum_filter(ndimage.minimum_filter(voxels > -500, (1, 7, 7)), (3, 11, 11))
        kinds = (lungs & (voxels < -700), lungs & (voxels > -450) & ~thick, ~lungs & (voxels > -1000))
        places = (random.choice(np.argwhere(kind), _PLACES) * (1, 2, 2) for kind in kinds)
        return cls(volume, *map(volume.geometry.to_patient, places))

    def cube(self, places: np.ndarray, zoom: float, random: Random) -> np.ndarray:
        to_patient = _posed(places[random.integers(len(places))], zoom, random)
        return cube_of(self.volume.voxels, np.linalg.solve(self.volume.geometry.affine, to_patient))


def make_sample(
    random: Random, nodules: Sequence[Nodule], chests: Sequence[Chest]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cube, its mask, and whether its middle is in a nodule."""
    chest = chests[random.integers(len(chests))]
    kind = random.random()
    if kind < 0.17:
        places = chest.vessels if kind < 0.09 else chest.elsewhere if kind < 0.16 else chest.aerated
        cube = chest.cube(places, 6.5 ** random.random() ** (3 if kind < 0.09 else 1), random)
        mask = np.zeros(CUBE, np.float32)
    else:
        # Large nodules are few, and the hardest.
        drawn = (nodules[at] for at in random.integers(len(nodules), size=1 + 2 * (random.random() < 0.3)))
        cube, mask = _nodule_sample(random, min(drawn, key=lambda item: item.away.min()), chest, beside=kind < 0.2)
    cube += random.normal(0, 15) + random.standard_normal(CUBE, np.float32) * 50 * random.random() ** 3
    return as_input(cube), mask[None], np.float32([kind >= 0.2])


def _nodule_sample(random: Random, nodule: Nodule, chest: Chest, beside: bool) -> tuple[np.ndarray, np.ndarray]:
    geometry = nodule.volume.geometry
    inside = np.argwhere(nodule.away < 0)
    extent = float(((np.ptp(inside, axis=0) + 1) * geometry.spacing / (STEPS_MM * CUBE)).max())
    fill = random.uniform(0.8, 1.8) if random.random() < 0.2 else random.uniform(0.45, 0.8)
    zoom = max(extent / fill, random.uniform(0.85, 1.15))
    if beside:
        cell = random.choice(np.argwhere(nodule.away > min(4, nodule.away.max() / 2)))
    elif random.random() < 0.45:  # as when the cube has been set on the nodule's middle
        cell = (inside.min(axis=0) + inside.max(axis=0)) / 2
    else:
        depths = -nodule.away[nodule.away < 0].astype(float)
        cell = random.choice(inside, p=depths / depths.sum())
    to_patient = _posed(geometry.to_patient(cell + random.uniform(-0.4, 0.4, 3)), zoom, random)
    to_voxels = np.linalg.solve(geometry.affine, to_patient)
    away = cube_of(nodule.away, to_voxels, outside=2.5 if beside else None)
    in_crop = _in_crop(to_voxels, nodule.away.shape)
    mask = np.clip(0.5 - away / 0.8, 0, 1) * in_crop
    if random.random() < 0.3:
        return cube_of(nodule.volume.voxels, to_voxels), mask
    # Against a wider view of lung, a nodule stands for a larger mass.
    lung = chest.cube(chest.aerated, zoom * (random.uniform(1, 3) if extent > 0.7 else 1), random)
    wall = cube_of(nodule.wall, to_voxels, outside=None)
    own = cube_of(nodule.volume.voxels, to_voxels, outside=None)
    hidden = (mask * (lung > -300)).sum() / (mask.sum() + 1)
    if not beside and hidden < 0.15 and random.random() < 0.15:  # ground glass, through which vessels run
        return lung + np.clip(own - _LUNG_HU, 0, 900) * random.uniform(0.1, 0.4) * mask * (lung < -300), mask
    around = np.maximum(lung, wall)
    cube = around + np.clip((random.uniform(3, 14) - away) / 2, 0, 1) * in_crop * (own - around)
    if not beside and hidden < 0.35 and random.random() < 0.6:  # walls and vessels touch it
        cube = np.maximum(cube, np.where(mask > 0.5, np.minimum(lung, 40), lung))
    return cube, mask


def _in_crop(to_voxels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """It fades over one voxel, as the scan itself does."""
    indices = moved(to_voxels, np.moveaxis(np.indices(CUBE), 0, -1))
    return np.clip(np.minimum(indices + 1, shape - indices), 0, 1).prod(axis=-1, dtype=np.float32)


def _posed(centre: np.ndarray, zoom: float, random: Random) -> np.ndarray:
    """Turned about the patient's long axis, mirrored and a little stretched."""
    turn = np.eye(4)
    stretch = random.choice([-1, 1], 3) * np.exp(random.normal(0, 0.06, 3))
    turn[:3, :3] = Rotation.from_euler("z", random.uniform(0, 2 * np.pi)).as_matrix() * stretch
    turn[:3, 3] = centre
    return turn @ cube_to_patient(np.zeros(3), zoom)
