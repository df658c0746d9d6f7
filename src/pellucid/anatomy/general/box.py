"""The small part of a scan that holds a region, and the way back from it to the scan's own indices."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.anatomy.outlines import bounds
from pellucid.core.drawings import Drawing
from pellucid.core.geometry import Spacing
from pellucid.core.images import Volume

Marks = Iterable[tuple[int, np.ndarray]]
"""Each is a slice of a box, and (x, y) points in mm from the box's first pixel."""


@dataclass(frozen=True, eq=False)
class Box:
    depth: int  # of the whole scan
    slices: np.ndarray  # the scan's number for each slice of the box
    corner: tuple[int, int]  # the scan's column and row for the box's first pixel
    spacing: Spacing

    def drawing(
        self, weights: np.ndarray, caption: str, contours: Marks = (), lines: Marks = (), calipers: Marks = ()
    ) -> Drawing:
        """`weights` has one number for each slice of the box."""
        shares = np.zeros(self.depth)
        shares[self.slices] = weights / weights.sum()
        return Drawing(shares, self._placed(contours), self._placed(lines), self._placed(calipers), caption=caption)

    def only(self, index: int) -> np.ndarray:
        """The weights of a value that comes from one slice."""
        return (np.arange(len(self.slices)) == index).astype(float)

    def _placed(self, marks: Marks) -> Mapping[int, Sequence[np.ndarray]]:
        placed: dict[int, list[np.ndarray]] = {}
        for index, points in marks:
            placed.setdefault(int(self.slices[index]), []).append(points / self.spacing[:0:-1] + self.corner)
        return placed


def spacing_of(volume: Volume) -> Spacing:
    between, down, across = volume.spacing or (1, 1, 1)
    return float(between), float(down), float(across)


def extent(volume: Volume, inside: np.ndarray) -> tuple[slice, slice, slice]:
    # The kernels check no index, so a mask of another shape must not reach them.
    if inside.shape != volume.voxels.shape or inside.dtype != np.bool_:
        raise ValueError(f"Expected a boolean mask of shape {volume.voxels.shape}, got {inside.dtype} {inside.shape}.")
    return bounds(inside)
