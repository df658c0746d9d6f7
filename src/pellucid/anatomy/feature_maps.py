"""What a network sees of a photograph's region, and where."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from pellucid.core.photos import blurred_for, warped


class Backbones(Protocol):
    """Pretrained networks under torch, which are loaded only where a model has them."""

    checksum: str  # of their weights

    def __call__(self, pixels: np.ndarray, device: str) -> list[np.ndarray]:
        """From RGB bytes to (channel, row, column) features."""
        ...

    def arrays(self) -> dict[str, np.ndarray]: ...

    def device_name(self, device: str) -> str: ...


@dataclass(frozen=True, eq=False)
class FeatureMaps:
    """Of one cut from a photograph. Maps are (channel, row, column), and each tiles the whole cut."""

    to_photo: np.ndarray  # 2x3, from the cut's (x, y)
    size: tuple[int, int]  # the cut's width and height
    region: np.ndarray  # each of the finest cells' share that lies in the region
    structures: np.ndarray  # the log-odds of each structure that the network knows
    depths: list[np.ndarray]  # the finest first
    extra: list[np.ndarray]  # from further backbones, in the first cuts alone

    def mean(self, maps: np.ndarray) -> np.ndarray:
        """Over the region."""
        shares = cv2.resize(self.region, maps.shape[:0:-1], interpolation=cv2.INTER_AREA) + np.float32(1e-9)
        return maps.reshape(len(maps), -1) @ (shares / shares.sum()).ravel()

    def cells(self) -> np.ndarray:
        """(cell, feature): all that tells where a structure lies."""
        finest, second = self.depths[:2]
        times = len(finest[0]) // len(second[0])
        stacked = np.concatenate([self.structures, finest, second.repeat(times, axis=1).repeat(times, axis=2)])
        return stacked.reshape(len(stacked), -1).T

    def share_of(self, mask: np.ndarray) -> np.ndarray:
        """Of each finest cell, for a mask on the working photograph's grid."""
        smooth = blurred_for(mask * np.uint8(255), self.to_photo)
        return in_cells(warped(smooth, self.to_photo, self.size, cv2.BORDER_CONSTANT), self.region.shape)


def in_cells(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From a mask of 0 and 255 to each cell's share."""
    return cv2.resize(mask.astype(np.float32) / 255, shape[::-1], interpolation=cv2.INTER_AREA)
