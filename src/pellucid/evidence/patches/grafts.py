"""Copying a place from one picture into another, which shows whether what is seen there lies there."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from pellucid.evidence.patches.cuts import PATCH, Cut

GRAFT_SIDE = 5  # patches, of which the middle three are compared

Window = tuple[slice, ...]


def peak_of(strengths: np.ndarray) -> tuple[int, int]:
    """The row and column at the middle of a map's strongest place."""
    around = ndimage.uniform_filter(strengths, 3, mode="constant")
    row, column = np.unravel_index((around * strengths).argmax(), strengths.shape)
    return int(row), int(column)


def window(centre: Sequence[int], shape: Sequence[int], side: int) -> Window:
    """A square about `centre`, moved to lie within `shape`."""
    starts = (int(np.clip(at - side // 2, 0, max(size - side, 0))) for at, size in zip(centre, shape, strict=True))
    return tuple(slice(start, min(start + side, size)) for start, size in zip(starts, shape, strict=True))


@dataclass(frozen=True, eq=False)
class Graft:
    cut: Cut  # the host, with the donor's place in it
    before: np.ndarray  # the compared patches' numbers in the donor
    after: np.ndarray  # and in the host

    @classmethod
    def of(cls, donor: Cut, centre: Sequence[int], host: Cut) -> Graft:
        """`centre` is a row and column of the donor's patches. The place keeps its position in the field."""
        own = donor.inside.shape
        other = host.inside.shape
        side = min(GRAFT_SIDE, *own, *other)
        taken = window(centre, own, side)
        given = window((np.multiply(centre, other) // own).tolist(), other, side)
        pixels = host.pixels.copy()
        pixels[_in_pixels(given)] = donor.pixels[_in_pixels(taken)]
        middle = window([at - part.start for at, part in zip(centre, taken, strict=True)], (side, side), 3)
        before = np.arange(donor.inside.size).reshape(own)[taken][middle]
        after = np.arange(host.inside.size).reshape(other)[given][middle]
        return cls(replace(host, pixels=pixels), before.ravel(), after.ravel())


def _in_pixels(patches: Window) -> Window:
    return tuple(slice(PATCH * part.start, PATCH * part.stop) for part in patches)
