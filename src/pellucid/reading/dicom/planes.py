"""Flat outlines, stacked into a region on the grid of the scan's file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from pellucid.core.errors import InputError
from pellucid.core.geometry import FileGrid
from pellucid.core.images import Volume
from pellucid.core.regridding import moved, regridded

_SAME_PLANE = 0.05  # of a slice


class Canvas:
    """The file's grid, with the axis that crosses the outlines' planes put first."""

    def __init__(self, volume: Volume, normal: np.ndarray, path: Path) -> None:
        geometry = volume.geometry
        file = geometry.file or FileGrid(volume.voxels.shape, np.eye(4), (geometry.affine,))
        from_patient = np.linalg.inv(file.affines[0])
        steps = 1 / np.linalg.norm(from_patient[:3, :3], axis=1)
        closeness = np.abs(from_patient[:3, :3] @ normal) * steps / np.linalg.norm(normal)
        axis = int(closeness.argmax())
        if closeness[axis] < np.cos(np.radians(1)):
            raise InputError(
                f"{path}: its outlines lie at an angle to the scan's slices. Export them as a label map on this scan."
            )
        order = [axis, *(other for other in range(3) if other != axis), 3]
        self.from_patient = from_patient[order]
        self.shape = tuple(file.shape[at] for at in order[:3])
        self.step = float(steps[axis])  # millimetres
        self._from_volume = file.from_volume[order]
        self._volume_shape = volume.voxels.shape
        # Where uneven slices were resampled, each new slice takes the outlines of its nearest source image.
        places = [source.position for source in geometry.sources if source.position] if axis == 0 else []
        self._heights = moved(self.from_patient, np.array(places))[:, 0] if places else np.arange(self.shape[0])

    def lie_on_slices(self, heights: Sequence[float]) -> bool:
        return bool(np.abs(np.subtract.outer(heights, self._heights)).min(axis=1).max() < _SAME_PLANE)

    def stacked(
        self, heights: Sequence[float], thickness: float | np.ndarray, draw: Callable[[int], np.ndarray]
    ) -> np.ndarray:
        """Each slice takes the nearest plane that reaches it. Heights and thickness are in slices.

        `thickness` is one number, or for each plane that of its lower and upper side, each counted both ways.
        """
        inside = np.zeros(self.shape, np.uint8)
        reaches = np.broadcast_to(np.maximum(thickness, 1.0) / 2, (len(heights), 2))
        for at, height in enumerate(self._heights):
            offsets = np.asarray(heights) - height - 1e-3  # a slice midway between two planes goes to one
            nearest = int(np.abs(offsets).argmin())
            if abs(offsets[nearest]) < reaches[nearest, int(offsets[nearest] < 0)]:
                for plane in np.flatnonzero(np.abs(offsets - offsets[nearest]) < _SAME_PLANE).tolist():
                    inside[at] |= draw(plane)
        return regridded(inside, self._from_volume, self._volume_shape).view(np.bool_)


def distinct(heights: Sequence[float]) -> np.ndarray:
    """The planes that these heights lie in, in order."""
    ordered = np.sort(heights)
    return ordered[np.diff(ordered, prepend=-np.inf) > _SAME_PLANE]
