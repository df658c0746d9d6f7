"""A lung nodule's mask from one point in it, by a shipped network that reads a small cube around the point."""

from pathlib import Path

import numpy as np
from scipy import ndimage

from pellucid.core.cases import Point
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.core.regridding import moved
from pellucid.networks.shipped import NODULES_1, Network

CUBE = (16, 32, 32)
STEPS_MM = np.array([1.25, 0.7, 0.7])  # at a zoom of 1
OUTSIDE_HU = -1000
_MIDDLE = (np.array(CUBE) - 1) / 2
_ZOOMS = (1, 1.6, 2.5, 4, 6.5)
_FILL = 0.6  # of the cube's width, which the network sees best
_FLIPS = ((), (0, 1), (1, 2), (0, 2))
_LEAST_ODDS = 0.0
_FEWEST_CELLS = 150  # a smaller thing is read by a smaller cube
_NEAR_MM = 2.5


def outline_at(point: Point, image: Volume | Photo, path: Path, network: Network = NODULES_1) -> np.ndarray:
    if isinstance(image, Photo) or image.intensity is not Intensity.HOUNSFIELD or len(image.voxels) == 1:
        raise InputError(f"{path}: a point needs a CT of several slices, in Hounsfield units. Give a mask instead.")
    if not image.geometry.has_orientation:
        raise InputError(f"{path}: it does not say where it lies in the patient, so a point has no place. Give a mask.")
    if (found := _nodule(image, np.array(point), network)) is not None:
        return found
    flipped = Point(-point.x, -point.y, point.z)
    fault = "is in no lung nodule" if _voxel(image, np.array(point)) else "lies outside the scan"
    if _nodule(image, np.array(flipped), network) is not None:
        raise InputError(
            f"{path}: the point {point} {fault}, and {flipped} is in a nodule. It seems to be in RAS, as 3D Slicer "
            "shows it. Give it in LPS, by changing the signs of x and y."
        )
    raise InputError(f"{path}: the point {point} {fault}. Give the nodule's middle in LPS millimetres, or a mask.")


def cube_to_patient(centre: np.ndarray, zoom: float) -> np.ndarray:
    """From a cube's indices, which run towards the head, the back and the left, to LPS millimetres."""
    matrix = np.diag([*(STEPS_MM * zoom), 1])[[2, 1, 0, 3]]
    matrix[:3, 3] = centre - moved(matrix, _MIDDLE)
    return matrix


def cube_of(voxels: np.ndarray, to_voxels: np.ndarray, outside: float | None = OUTSIDE_HU) -> np.ndarray:
    """With `outside` None, the last voxels go on beyond the scan."""
    mode = "nearest" if outside is None else "grid-constant"
    return ndimage.affine_transform(voxels, to_voxels, 0, CUBE, np.float32, order=1, mode=mode, cval=outside or 0)


def as_input(cube: np.ndarray) -> np.ndarray:
    return np.clip((cube[None] + 1000) / 1400, 0, 1)


def _voxel(volume: Volume, place: np.ndarray) -> tuple[int, ...] | None:
    indices = np.rint(moved(np.linalg.inv(volume.geometry.affine), place)).astype(int)
    return tuple(indices.tolist()) if ((indices >= 0) & (indices < volume.voxels.shape)).all() else None


def _nodule(volume: Volume, place: np.ndarray, network: Network) -> np.ndarray | None:
    """Cubes of several sizes are tried. The surest that holds a whole nodule is then set on that nodule's middle."""
    if _voxel(volume, place) is None:
        return None
    tries = []
    for zoom in _ZOOMS:
        logits, odds = _read(volume, place, zoom, network, _FLIPS[:2])
        piece = _piece_near(logits > 0, _MIDDLE, STEPS_MM * zoom)
        is_whole = piece.sum() == piece[1:-1, 1:-1, 1:-1].sum() or zoom == _ZOOMS[-1]
        if is_whole and odds > _LEAST_ODDS and piece.sum() > (_FEWEST_CELLS if zoom > 1 else 0):
            tries.append((odds, zoom, piece))
    if not tries:
        return None
    _, zoom, piece = max(tries, key=lambda found: found[0])
    cells = np.argwhere(piece)
    centre = moved(cube_to_patient(place, zoom), (cells.min(axis=0) + cells.max(axis=0)) / 2)
    zoom = max(1, zoom * float(((np.ptp(cells, axis=0) + 1) / CUBE).max()) / _FILL)
    logits, _ = _read(volume, centre, zoom, network, _FLIPS)
    mask = _on_scan(logits, volume, cube_to_patient(centre, zoom), place)
    return mask if mask.any() else None


def _read(
    volume: Volume, centre: np.ndarray, zoom: float, network: Network, flips: tuple[tuple[int, ...], ...]
) -> tuple[np.ndarray, float]:
    """The log-odds of each cell's being nodule, and of the centre's being in one."""
    cube = cube_of(volume.voxels, np.linalg.solve(volume.geometry.affine, cube_to_patient(centre, zoom)))
    maps, odds = zip(*(network.run(as_input(np.flip(cube, axes))) for axes in flips), strict=True)
    unflipped = [np.flip(found[0], axes) for found, axes in zip(maps, flips, strict=True)]
    return np.mean(unflipped, axis=0), float(np.mean(odds))


def _on_scan(logits: np.ndarray, volume: Volume, to_patient: np.ndarray, place: np.ndarray) -> np.ndarray:
    affine = volume.geometry.affine
    corners = moved(np.linalg.solve(affine, to_patient), np.argwhere(np.ones((2, 2, 2))) * CUBE - 0.5)
    low = np.clip(corners.min(axis=0), 0, volume.voxels.shape).astype(int)
    high = np.clip(corners.max(axis=0) + 1, 0, volume.voxels.shape).astype(int)
    to_cube = np.linalg.solve(to_patient, affine)
    box = ndimage.affine_transform(logits, to_cube[:3, :3], moved(to_cube, low), tuple(high - low), order=1, cval=-1)
    mask = np.zeros(volume.voxels.shape, bool)
    within = moved(np.linalg.inv(affine), place) - low
    mask[tuple(map(slice, low, high, strict=True))] = _piece_near(_filled(box > 0), within, np.array(volume.spacing))
    return mask


def _filled(mask: np.ndarray) -> np.ndarray:
    return np.stack([ndimage.binary_fill_holes(plane) for plane in mask])


def _piece_near(mask: np.ndarray, indices: np.ndarray, steps_mm: np.ndarray) -> np.ndarray:
    """The piece that holds these indices, or all but does."""
    cells = np.argwhere(mask)
    distances = np.linalg.norm((cells - indices) * steps_mm, axis=1)
    if distances.min(initial=np.inf) > max(_NEAR_MM, steps_mm.max()):
        return np.zeros_like(mask)
    pieces, _ = ndimage.label(mask)
    return pieces == pieces[tuple(cells[distances.argmin()])]
