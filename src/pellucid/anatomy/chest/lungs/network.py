"""The shipped lung network, which reads one slice at a time."""

from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.frames import Frame
from pellucid.core.images import Intensity, Volume
from pellucid.core.threads import in_threads
from pellucid.networks.shipped import Network

VIEW = 128
_WINDOW_HU = (-1200, 350)
_MOST_SLICES = 100  # about one every 3 mm


@dataclass(frozen=True, eq=False)
class LungMaps:
    """What the network sees in some slices. Each map is (slice, row, column) in the frame, and holds logits."""

    network: Network
    frame: Frame
    numbers: np.ndarray  # of the slices
    lung: np.ndarray
    left: np.ndarray  # this and the next two are half as fine
    gas: np.ndarray  # air that is not lung
    disease: np.ndarray
    backs: np.ndarray  # for each slice, the way to the back as y + ix, as long as the lung that shows it is large
    pleural: np.ndarray | None = None  # air or fluid between a lung and the wall, which the first network did not know

    @property
    def areas(self) -> np.ndarray:
        """Each slice's lung as a share of the frame."""
        return (self.lung > 0).mean(axis=(1, 2))

    def views(self, volume: Volume) -> np.ndarray:
        """The slices themselves, as the maps lie."""
        return np.stack([self.frame.view(volume.voxels[number], VIEW) for number in self.numbers])

    def between(self, maps: np.ndarray, number: int) -> np.ndarray:
        """A map of any slice, from the nearest two that were read."""
        place = float(np.interp(number, self.numbers, np.arange(len(self.numbers))))
        below = int(place)
        part = place % 1
        return maps[below] * (1 - part) + maps[below + 1] * part if part else maps[below]


def spread(first: int, last: int, most: int) -> np.ndarray:
    """Evenly spaced slice numbers, with both ends."""
    return np.rint(np.linspace(first, last, min(most, last - first + 1))).astype(int)


def predict_maps(network: Network, volume: Volume, frame: Frame, numbers: np.ndarray, jobs: int = 1) -> LungMaps:
    black, white = _WINDOW_HU if volume.intensity is Intensity.HOUNSFIELD else (0, _white(volume.voxels))
    if (floor := int(volume.voxels[numbers].min())) > -500 > black:  # clipped to a window, which then stands
        black = floor
        white = max(floor + 1, min(white, int(volume.voxels[numbers].max())))

    def one(number: int) -> tuple[np.ndarray, np.ndarray, complex]:
        image = (frame.view(np.clip(volume.voxels[number], black, white), VIEW, black) - black) / (white - black)
        lung, others, back = network.run(image[None])
        share = cv2.resize((lung[0] > 0).astype(np.float32), back.shape[1:], interpolation=cv2.INTER_AREA)
        return lung[0], others, ((back[1] + 1j * back[0]) * share).mean() * np.exp(1j * frame.angle)

    lungs, others, backs = zip(*in_threads(one, numbers.tolist(), jobs), strict=True)
    left, gas, disease, *pleural = np.stack(others, axis=1)
    return LungMaps(network, frame, numbers, np.stack(lungs), left, gas, disease, np.array(backs), *pleural)


def predict_throughout(volume: Volume, first: LungMaps, jobs: int) -> LungMaps:
    """Reads closely, in the same frame, between the slices of the first maps that bracket the lungs."""
    with_lung = np.flatnonzero(first.areas >= min(first.areas.max(), 1e-4))
    start, end = first.numbers[np.clip([with_lung[0] - 1, with_lung[-1] + 1], 0, len(first.numbers) - 1)]
    return (
        first
        if len(first.numbers) == len(volume.voxels)
        else predict_maps(first.network, volume, first.frame, spread(start, end, _MOST_SLICES), jobs)
    )


def _white(voxels: np.ndarray) -> int:
    """A very wide window leaves the upper grey levels to metal."""
    return max(int(np.percentile(voxels[:: 1 + len(voxels) // 8, ::4, ::4], 99.7)), 1)
