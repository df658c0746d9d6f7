"""CT that was saved in a window, so that all values beyond its ends read alike."""

import math
from dataclasses import dataclass

import numpy as np

from pellucid.core.images import Intensity, Volume

_LOWEST_FLOOR = -950  # a lower one cuts off only air
_HIGHEST_CEILING = 2000  # a higher one cuts off only metal
_LEAST_SHARE = 0.005
_FEWEST_VOXELS = 5
_NEAR = 5  # HU
_MARGIN = 100  # HU; values are smoothed before they are compared, so a cut close to an end is spoilt too
_LEAST_ROUGHNESS = 0.15


@dataclass(frozen=True)
class Clipping:
    """The ends of the window that cut into a region."""

    floor: float = -math.inf
    ceiling: float = math.inf

    def __bool__(self) -> bool:
        return self != Clipping()

    def hides(self, level: float) -> bool:
        """Whether what lies on either side of this level can no longer be told apart."""
        return level <= self.floor or level + _MARGIN >= self.ceiling

    def __str__(self) -> str:
        ends = " and ".join(f"{end:g}" for end in (self.floor, self.ceiling) if math.isfinite(end))
        return f"The scan is clipped at {ends} HU, which hides some findings. Give the scan as it was reconstructed."


def clipping_of(volume: Volume, inside: np.ndarray) -> Clipping:
    voxels = volume.voxels
    if volume.intensity is not Intensity.HOUNSFIELD:
        return Clipping()
    lowest = float(voxels.min())
    highest = float(voxels.max())
    floor = lowest if lowest > _LOWEST_FLOOR and _piles_up(voxels[inside], lowest) else -math.inf
    ceiling = highest if highest < _HIGHEST_CEILING and _piles_up(voxels[inside], highest) else math.inf
    found = Clipping(floor, ceiling)
    return found if found and _is_noisy(voxels[len(voxels) // 2], lowest, highest) else Clipping()


def _piles_up(values: np.ndarray, end: float) -> bool:
    piled = int((values == end).sum())
    beside = int(((values >= end - _NEAR) & (values <= end + _NEAR)).sum()) - piled
    return piled > max(_FEWEST_VOXELS, _LEAST_SHARE * len(values), beside)


def _is_noisy(plane: np.ndarray, lowest: float, highest: float) -> bool:
    """A phantom without noise has plateaus of its own."""
    steps = np.diff(plane.astype(np.float32), axis=1)
    turns = steps[:, 1:] * steps[:, :-1] < 0
    free = ((plane > lowest) & (plane < highest))[:, 1:-1]
    return bool(np.count_nonzero(turns & free) > _LEAST_ROUGHNESS * np.count_nonzero(free))
