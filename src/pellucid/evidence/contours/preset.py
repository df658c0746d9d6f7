"""What a preset's set of contour features must offer."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from pellucid.anatomy.forms import Scale
from pellucid.core.drawings import Drawing
from pellucid.core.images import Volume
from pellucid.core.threads import in_threads
from pellucid.core.variables import Variable

CAPTION = "The lines are the contours behind this value."


class Preset(Protocol):
    def catalogue(self, scale: Scale, one_slice: bool) -> tuple[Variable, ...]: ...

    def measure(self, volume: Volume, region: np.ndarray | None, jobs: int) -> np.ndarray:
        """One value for each feature of the catalogue, the same for any number of threads."""
        ...

    def locate(
        self, volume: Volume, region: np.ndarray | None, columns: Sequence[int], jobs: int, every_slice: bool
    ) -> list[Drawing]:
        """Each of these features' shares of the slices, and the contours of the first few."""
        ...


def over_slices(function: Callable[[int], np.ndarray], count: int, jobs: int) -> np.ndarray:
    return np.stack(in_threads(function, range(count), jobs))


def shares_of(parts: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Where no slice shows anything, the absence is every counted slice's doing."""
    return parts / parts.sum() if parts.sum() > 0 else counted / counted.sum()
