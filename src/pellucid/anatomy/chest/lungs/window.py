"""How an 8-bit chest was windowed, judged from its own air and soft tissue."""

from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.network import VIEW, LungMaps
from pellucid.core.images import Intensity, Volume

AIR_HU = -1000.0
SOFT_TISSUE_HU = 30.0
# The darkest lung, as a share of the way from air to soft tissue: where no air is in view, and at the most.
_DARKEST_LUNG_USUALLY = 0.08
_DARKEST_LUNG_AT_MOST = 0.2
_FEWEST_AIR_PIXELS = 6
_LUNG_LOST_SHARE = 0.25


@dataclass(frozen=True)
class Window:
    """The values that air and soft tissue have in a scan."""

    air: float
    soft_tissue: float
    air_seen: bool = True  # otherwise its level is inferred from the darkest lung
    lung_lost: bool = False  # aerated lung is black, as in a soft-tissue window
    tissue_lost: bool = False  # soft tissue is white, so the scale's upper end is a guess

    def hounsfield(self, values: np.ndarray) -> np.ndarray:
        return (values - self.air) * ((SOFT_TISSUE_HU - AIR_HU) / (self.soft_tissue - self.air)) + AIR_HU


def judge_window(volume: Volume, maps: LungMaps, lung: np.ndarray) -> Window | None:
    """`lung` is a mask in the frame of the maps. None where it is not darker than what surrounds it."""
    views = np.stack([maps.frame.view(volume.voxels[number], VIEW, np.nan) for number in maps.numbers])
    seen = np.isfinite(views)
    inner = _eroded(lung) & seen
    between = np.stack([_between(part) for part in lung]) & seen
    if not inner.any() or not between.any():
        return None
    darkest, middle = np.percentile(views[inner], [2, 50]).tolist()
    tissue = float(np.median(views[between]))
    floor = float(volume.voxels[maps.numbers].min())
    if tissue - darkest < 20 or middle >= tissue:
        return None
    lung_lost = bool((views[inner] < floor + 1).mean() > _LUNG_LOST_SHARE)
    if volume.intensity is Intensity.HOUNSFIELD:
        return Window(AIR_HU, SOFT_TISSUE_HU, lung_lost=lung_lost and floor > -950)

    def air_if_lung_is(share: float) -> float:
        return (darkest - share * tissue) / (1 - share)

    gas = np.stack([cv2.resize(logits, (VIEW, VIEW)) > 0 for logits in maps.gas]) & ~lung & seen
    # Darker gas than this is the black around the field of view.
    airs = views[gas & (views > air_if_lung_is(_DARKEST_LUNG_AT_MOST)) & (views < darkest)]
    air_seen = len(airs) >= _FEWEST_AIR_PIXELS
    air = float(np.median(airs)) if air_seen else air_if_lung_is(_DARKEST_LUNG_USUALLY)
    return Window(air, tissue, air_seen, lung_lost, tissue_lost=tissue > float(volume.voxels[maps.numbers].max()) - 1)


def _eroded(masks: np.ndarray) -> np.ndarray:
    return np.stack([cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0 for mask in masks])


def _between(lung: np.ndarray) -> np.ndarray:
    """The mediastinum and the organs under the domes, with the innermost chest wall."""
    hull = np.zeros(lung.shape, np.uint8)
    if lung.any():
        cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(lung.view(np.uint8))), (1,))
    grown = cv2.dilate(lung.view(np.uint8), np.ones((5, 5), np.uint8))
    return cv2.dilate(hull, np.ones((7, 7), np.uint8)) > grown
