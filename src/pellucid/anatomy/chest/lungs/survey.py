"""A first look at a few slices: whether a scan is a chest, where its lungs lie and which way it faces."""

from dataclasses import replace

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.frames import Frame
from pellucid.anatomy.chest.lungs.network import VIEW, LungMaps, predict_maps, spread
from pellucid.core.images import Intensity, Volume
from pellucid.networks.shipped import Network

MARGIN = 1.14
_SLICES = 14
_FEWEST_PIXELS = 64
_NARROWEST_FIELD_MM = 120
_LEAST_AREA = 0.004
SURE = 2.5  # a logit
# Shares of a slice.
_PLAIN_LUNG = 0.2
_LEAD = 0.02


def may_be_chest(volume: Volume) -> bool:
    """From the header alone. An 8-bit export's spacing is too often wrong to rule one out."""
    if volume.intensity is Intensity.ARBITRARY or min(volume.voxels.shape[1:]) < _FEWEST_PIXELS:
        return False
    if volume.intensity is Intensity.HOUNSFIELD and volume.spacing:
        return bool(np.multiply(volume.voxels.shape[1:], volume.spacing[1:]).max() >= _NARROWEST_FIELD_MM)
    return True


def survey(volume: Volume, jobs: int, network: Network) -> LungMaps | None:
    """A few slices, upright and cropped to the lungs, or None where the scan is not a chest."""
    if not may_be_chest(volume):
        return None
    whole = Frame.whole(volume)
    maps = predict_maps(network, volume, whole, spread(0, len(volume.voxels) - 1, _SLICES), jobs)
    if maps.areas.max() < _LEAST_AREA:
        return None
    fullest = np.sort(maps.numbers[np.argsort(maps.areas)[-2:]])
    frame = whole.around(_lung_points(maps), 0, MARGIN)
    turned = [predict_maps(network, volume, replace(frame, angle=turn * np.pi / 2), fullest, jobs) for turn in range(4)]
    back = sum(other.backs.sum() for other in turned)
    for _ in range(2):
        frame = whole.around(_lung_points(maps), float(np.angle(back)), MARGIN)
        maps = predict_maps(network, volume, frame, maps.numbers, jobs)
        if maps.areas.max() < _LEAST_AREA:
            return None
        back = maps.backs.sum()
    return None if _is_cut_off(maps.areas) else maps


def is_inverted(volume: Volume, network: Network) -> bool:
    """Whether an 8-bit scan shows its lungs only once black and white have changed places."""
    if volume.intensity is not Intensity.GREY or not may_be_chest(volume):
        return False
    middle = replace(volume, voxels=volume.voxels[spread(0, len(volume.voxels) - 1, 5)[1:-1].tolist() or [0]])
    as_given = _sure_lung(middle, network)
    return (
        as_given < _PLAIN_LUNG and _sure_lung(replace(middle, voxels=255 - middle.voxels), network) > as_given + _LEAD
    )


def _sure_lung(volume: Volume, network: Network) -> float:
    return float((predict_maps(network, volume, Frame.whole(volume), np.arange(len(volume.voxels))).lung > SURE).mean())


def _is_cut_off(areas: np.ndarray) -> bool:
    """A scan of the abdomen or neck shows some lung at one end."""
    return bool(areas.argmax() in (0, len(areas) - 1) and (areas >= _LEAST_AREA).mean() < 0.25)


def _lung_points(maps: LungMaps) -> np.ndarray:
    """The lungs' shadow along the slices, without specks, in the scan's voxel indices."""
    shadow = np.asarray((maps.lung > 0).any(axis=0))
    _, parts, stats, _ = cv2.connectedComponentsWithStats(shadow.view(np.uint8))
    sizes = stats[1:, cv2.CC_STAT_AREA]
    kept = np.concatenate([[False], sizes >= 0.05 * sizes.max()])[parts.astype(int)]
    return maps.frame.to_scan(np.argwhere(kept)[:, ::-1], VIEW)
