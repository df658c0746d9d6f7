"""What a preset's feature set must offer."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pellucid.core.images import Intensity, Volume
from pellucid.core.places import Outlines, Picture

CT_WINDOW = (-1000.0, 400.0)
_SLICES_DRAWN_PER_FEATURE = 3
_SLICES_DRAWN_EVENLY = 24


@dataclass(frozen=True)
class Scale:
    """The units that a scan's features come in. Features on different scales cannot be compared."""

    intensity: Intensity
    millimetres: bool

    def __str__(self) -> str:
        values = {
            Intensity.HOUNSFIELD: "Hounsfield units",
            Intensity.GREY: "8-bit grey levels",
            Intensity.ARBITRARY: "values on no fixed scale (MRI, or shifted or rescaled CT)",
        }
        return values[self.intensity] + (" with a known spacing" if self.millimetres else "")


@dataclass(frozen=True)
class Feature:
    name: str
    meaning: str
    unit: str
    over_slices: str  # how the slices' values are joined, in words
    plainness: float = 1.0  # below 1 for what a reader finds harder to picture

    def in_words(self, one_slice: bool) -> str:
        return self.meaning if one_slice else f"{self.meaning}, {self.over_slices}"


class FeatureSet(Protocol):
    def scale(self, volume: Volume) -> Scale: ...

    def catalogue(self, scale: Scale) -> tuple[Feature, ...]: ...

    def measure(self, volume: Volume, region: np.ndarray | None, jobs: int) -> np.ndarray:
        """One value for each feature of the catalogue, the same for any number of threads."""
        ...

    def locate(
        self, volume: Volume, region: np.ndarray | None, columns: Sequence[int], drawn: int, jobs: int
    ) -> tuple[Picture, dict[int, Outlines]]:
        """The picture, each of these features' shares of the slices, and the contours of the first `drawn`."""
        ...


def grey_window(intensity: Intensity, values: np.ndarray) -> tuple[float, float]:
    """The values that become black and white: fixed for CT and bytes, and from the scan itself otherwise."""
    if intensity is not Intensity.ARBITRARY:
        return CT_WINDOW if intensity is Intensity.HOUNSFIELD else (0.0, 255.0)
    low, high = (float(value) for value in np.quantile(values, [0.005, 0.995], method="nearest"))
    return low, high if high > low else low + 1


def to_grey(values: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    low, high = window
    return np.clip((values.astype(np.float32) - low) * (255 / (high - low)), 0, 255)


def to_bytes(values: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    return np.rint(to_grey(values, window)).astype(np.uint8)


def over_slices(function: Callable[[int], np.ndarray], count: int, jobs: int) -> np.ndarray:
    if jobs == 1 or count == 1:
        return np.stack([function(index) for index in range(count)])
    with ThreadPoolExecutor(jobs) as threads:
        return np.stack(list(threads.map(function, range(count))))


def shares_of(parts: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Where no slice shows anything, the absence is every counted slice's doing."""
    return parts / parts.sum() if parts.sum() > 0 else counted / counted.sum()


def slices_to_draw(shares: Sequence[np.ndarray], candidates: np.ndarray) -> list[int]:
    """Each feature's deciding slices, and an even spread of the others so that a page stays small."""
    spread = candidates[np.linspace(0, len(candidates) - 1, _SLICES_DRAWN_EVENLY).round().astype(int)]
    deciding = [np.argsort(-share, kind="stable")[:_SLICES_DRAWN_PER_FEATURE] for share in shares]
    return np.intersect1d(np.concatenate([spread, *deciding]), candidates).tolist()
