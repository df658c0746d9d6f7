"""Lungs from a mask that a person or another tool drew."""

from dataclasses import replace

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT, Lungs, leftness
from pellucid.anatomy.chest.lungs.frames import Frame
from pellucid.anatomy.chest.lungs.network import VIEW, LungMaps, predict_maps, predict_throughout, spread
from pellucid.anatomy.chest.lungs.survey import may_be_chest, survey
from pellucid.anatomy.chest.lungs.window import SOFT_TISSUE_HU, judge_window
from pellucid.core.images import Intensity, Volume
from pellucid.networks.shipped import LUNGS_2, Network

_LEAST_SHARE_OF_FIELD = 0.15
_LEAST_COVER = 0.75  # of one lung, which a lobe or an infection seldom reaches
_LEAST_SHARE_IN_LUNG = 0.4
_AERATED_BELOW_HU = -400
_LEAST_SECTION_MM2 = 6000
_ONE_SIDED = 0.8


def may_be_lungs(volume: Volume, inside: np.ndarray) -> bool:
    """A quick test, which most lesions fail."""
    if not may_be_chest(volume):
        return False
    shadow = np.asarray(inside.any(axis=0))
    return max(cv2.boundingRect(shadow.view(np.uint8))[2:]) >= _LEAST_SHARE_OF_FIELD * max(shadow.shape)


def lungs_from_labels(volume: Volume, labels: np.ndarray, jobs: int = 1, network: Network = LUNGS_2) -> Lungs | None:
    """`labels` lies on the scan's grid, with 0 outside. None unless it holds one lung or both.

    Sides and lobes are told by where they lie, so their numbers do not matter.
    """
    if labels.shape != volume.voxels.shape:
        raise ValueError(f"Expected labels of shape {volume.voxels.shape}, got {labels.shape}.")
    inside = labels > 0
    if not may_be_lungs(volume, inside):
        return None
    first = survey(volume, jobs, network)
    if first is None and _is_aerated_and_large(volume, inside):
        # The network needs a body around the lungs.
        volume = replace(volume, voxels=np.where(inside, volume.voxels, np.int16(SOFT_TISSUE_HU)))
        first = survey(volume, jobs, network) or predict_maps(
            network, volume, Frame.whole(volume), spread(0, len(inside) - 1, 14)
        )
    elif first is None or not _covers_a_lung(first, _views(first, inside) > 0):
        return None
    if (window := judge_window(volume, first, _views(first, inside) > 0)) is None:
        return None
    maps = predict_throughout(volume, first, jobs)
    sides = _split(maps, inside)
    groups = _labels_by_side(labels, inside, sides)
    if groups is None:
        return Lungs(sides, window, maps)
    sides = np.isin(labels, groups[0]) * np.uint8(RIGHT) + np.isin(labels, groups[1]) * np.uint8(LEFT)
    has_lobes = [len(group) for group in groups] == [3, 2] and len(labels) > 1
    return Lungs(sides, window, maps, _lobes(maps.frame, labels, *groups) if has_lobes else None)


def _views(maps: LungMaps, mask: np.ndarray) -> np.ndarray:
    return np.stack([maps.frame.sample(mask[number], VIEW) for number in maps.numbers])


def _is_aerated_and_large(volume: Volume, inside: np.ndarray) -> bool:
    """Lungs that the network cannot see, as where all else was blanked out."""
    if volume.intensity is not Intensity.HOUNSFIELD or volume.spacing is None:
        return False
    section = np.count_nonzero(inside, axis=(1, 2)).max() * volume.spacing[1] * volume.spacing[2]
    return bool(section > _LEAST_SECTION_MM2 and np.median(volume.voxels[inside]) < _AERATED_BELOW_HU)


def _covers_a_lung(maps: LungMaps, views: np.ndarray) -> bool:
    found = maps.lung > 0
    left = np.stack([leftness(lung, logits) > 0 for lung, logits in zip(found, maps.left, strict=True)])
    lungs = [lung for lung in (found & left, found & ~left) if lung.sum() > 0.15 * found.sum()]
    return any(views[lung].mean() > _LEAST_COVER for lung in lungs) and found[views].mean() > _LEAST_SHARE_IN_LUNG


def _split(maps: LungMaps, inside: np.ndarray) -> np.ndarray:
    sides = inside.astype(np.uint8)
    for number in np.flatnonzero(inside.any(axis=(1, 2))).tolist():
        left = leftness(maps.frame.sample(inside[number], VIEW) > 0, maps.between(maps.left, number))
        sides[number] <<= maps.frame.positive(left)
    return sides


def _labels_by_side(
    labels: np.ndarray, inside: np.ndarray, sides: np.ndarray
) -> tuple[list[float], list[float]] | None:
    """The labels on the right and on the left, or None where one spans both lungs."""
    values = labels[inside]
    is_left = sides[inside] == LEFT
    shares = {value: is_left[values == value].mean() for value in np.unique(values).tolist()}
    if any(max(share, 1 - share) < _ONE_SIDED for share in shares.values()):
        return None
    return [value for value in shares if shares[value] < 0.5], [value for value in shares if shares[value] > 0.5]


def _lobes(frame: Frame, labels: np.ndarray, right: list[float], left: list[float]) -> np.ndarray:
    """An upper lobe is its side's highest, and the middle lobe lies in front of the lower."""
    height = {}
    back = {}
    for value in (*right, *left):
        lobe = labels == value
        slices, rows, columns = (
            np.average(np.arange(lobe.shape[axis]), weights=lobe.sum(axis=others))
            for axis, others in enumerate([(1, 2), (0, 2), (0, 1)])
        )
        height[value] = slices
        back[value] = rows * frame.row_step * np.cos(frame.angle) + columns * np.sin(frame.angle)
    upper, *others = sorted(right, key=lambda value: -height[value])
    ordered = [upper, *sorted(others, key=lambda value: back[value]), *sorted(left, key=lambda value: -height[value])]
    lobes = np.zeros(labels.shape, np.uint8)
    for number, value in enumerate(ordered, 1):
        lobes[labels == value] = number
    return lobes
