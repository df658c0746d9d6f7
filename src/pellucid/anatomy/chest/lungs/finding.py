"""Finding the right and left lungs in a chest CT."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from pellucid.anatomy.chest.lungs.network import VIEW, LungMaps, predict_throughout
from pellucid.anatomy.chest.lungs.survey import SURE, survey
from pellucid.anatomy.chest.lungs.window import Window, judge_window
from pellucid.core.images import Intensity, Volume
from pellucid.core.threads import in_threads
from pellucid.networks.shipped import LUNGS_1, LUNGS_2, Network

RIGHT = 1
LEFT = 2
LIKE_AIR = -1.0  # a logit of the pleural space, which air's own density then bears out
AIR_BELOW_HU = -940
AIRLESS_ABOVE_HU = -300
_OUTSIDE = -4.0  # a logit
_SMALLEST_PART = 0.03  # of the largest
_ONE_SIDED = 0.85
_CLOSE_SLICES_MM = 4
_USUAL_CHEST_MM = 300
_DOME_MM = 14  # how far above its last clear section a dome can reach
_DOME_ABOVE_HU = -650  # with its blur
_ENCLOSED = 0.95
_CLEAR_OF_WALL = 3  # pixels
_WIDER_THAN_VESSELS = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True, eq=False)
class Lungs:
    labels: np.ndarray  # bytes on the scan's grid: 1 is the right lung and 2 the left
    window: Window
    maps: LungMaps
    lobes: np.ndarray | None = None  # 1 to 5: the right upper, middle and lower, and the left upper and lower


def find_lungs(volume: Volume, jobs: int = 1, network: Network = LUNGS_2) -> Lungs | None:
    """The lungs with their vessels and disease, or None where the scan is not a chest CT."""
    return lungs_after(survey(volume, jobs, network), volume, jobs)


def lungs_after(first: LungMaps | None, volume: Volume, jobs: int) -> Lungs | None:
    """From the scan's `survey`."""
    if first is None or (window := judge_window(volume, first, first.lung > 0)) is None:
        return None
    maps = predict_throughout(volume, first, jobs)
    views = window.hounsfield(maps.views(volume))
    logits = _cleaned(maps if maps.pleural is None else _with_doubted_lung(maps, views), volume)
    # An export's slices may be in either order, and only the first network needs the help that much.
    if maps.network == LUNGS_1 or volume.intensity is Intensity.HOUNSFIELD:
        logits = _without_domes(logits, volume, maps, views, window)
    if maps.network != LUNGS_1 and (masses := _masses(logits > 0, views)).any():
        logits[masses] = SURE
        maps = replace(maps, disease=np.where(masses[:, ::2, ::2], 2 * SURE, maps.disease))
    sides = np.stack([leftness(lung > 0, left) for lung, left in zip(logits, maps.left, strict=True)])
    labels = np.zeros(volume.voxels.shape, np.uint8)

    def fill(number: int) -> None:
        if (lung := maps.between(logits, number)).max() > 0:
            labels[number] = maps.frame.positive(lung)
            labels[number] <<= maps.frame.positive(maps.between(sides, number))

    in_threads(fill, range(maps.numbers[0], maps.numbers[-1] + 1), jobs)
    return Lungs(labels, window, maps) if labels.any() else None


def leftness(lung: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Above zero in a view's left lung. A piece is parted only where both lungs have a real share in it."""
    left = cv2.resize(logits, (VIEW, VIEW)) + np.linspace(-6, 6, VIEW, dtype=np.float32)
    count, pieces = cv2.connectedComponents(lung.view(np.uint8), connectivity=4)
    numbers = pieces.ravel().astype(np.intp)
    shares = np.bincount(numbers, (left > 0).ravel()) / np.maximum(np.bincount(numbers), 1)
    for piece in range(1, count):
        if max(shares[piece], 1 - shares[piece]) > _ONE_SIDED:
            near = cv2.dilate((pieces == piece).view(np.uint8), np.ones((3, 3), np.uint8)) > (lung & (pieces != piece))
            left[near] = 4 if shares[piece] > 0.5 else -4
    return left


def slice_step(volume: Volume) -> float:
    """An export's spacing is too often wrong, so its slices are taken to span a chest."""
    known = volume.spacing if volume.intensity is Intensity.HOUNSFIELD else None
    return known[0] if known else _USUAL_CHEST_MM / len(volume.voxels)


def _with_doubted_lung(maps: LungMaps, views: np.ndarray) -> LungMaps:
    """The network can take plain, dark lung for pleural air, but their densities differ. Disease counts as lung too."""
    assert maps.pleural is not None
    logits = maps.lung.copy()
    for lung, pleural, disease, view in zip(logits, maps.pleural, maps.disease, views, strict=True):
        is_aerated = (cv2.resize(pleural, (VIEW, VIEW)) > LIKE_AIR) & (view > AIR_BELOW_HU) & (view < _DOME_ABOVE_HU)
        lung[cv2.morphologyEx(is_aerated.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0] += 2 * SURE
        lung += np.clip(cv2.resize(disease, (VIEW, VIEW)) + 1, 0, 1) / 2
    return replace(maps, lung=logits)


def _cleaned(maps: LungMaps, volume: Volume) -> np.ndarray:
    """The lung's logits, without pieces that the network is nowhere sure of or that lie apart from the lungs."""
    logits = maps.lung.copy()
    if len(logits) > 4 and np.diff(maps.numbers).mean() * slice_step(volume) <= _CLOSE_SLICES_MM:
        # What the network sees in only a slice or two is mostly fat under the diaphragm.
        seen = np.pad(logits > 0, ((2, 2), (0, 0), (0, 0)), mode="edge").view(np.uint8)
        logits[(logits > 0) & (sum(seen[at : at + len(logits)] for at in range(5)) < 3)] = _OUTSIDE / 4
    for lung in logits:
        _, pieces = cv2.connectedComponents((lung > 0).view(np.uint8), connectivity=4)
        lung[(pieces > 0) & ~np.isin(pieces, np.unique(pieces[lung > SURE]))] = _OUTSIDE
    parts, _ = ndimage.label(logits > 0)
    sizes = np.bincount(parts.ravel(), minlength=2)
    logits[(parts > 0) & (sizes < _SMALLEST_PART * sizes[1:].max())[parts]] = _OUTSIDE
    return logits


def _masses(lung: np.ndarray, views: np.ndarray) -> np.ndarray:
    """In one slice, a round mass looks like the top of the diaphragm. But there is lung both above and beneath it."""
    holes = np.stack([ndimage.binary_fill_holes(plane) for plane in lung]) & ~lung
    holes = np.stack([cv2.morphologyEx(plane.view(np.uint8), cv2.MORPH_OPEN, _WIDER_THAN_VESSELS) for plane in holes])
    parts, _ = ndimage.label(holes)
    # Gas in the bowel can pass for lung, but it lies beneath only some of a dome.
    aerated = lung & (views < AIRLESS_ABOVE_HU)
    is_enclosed = np.logical_or.accumulate(aerated) & np.logical_or.accumulate(aerated[::-1])[::-1]
    shares = np.bincount(parts.ravel(), is_enclosed.ravel()) / np.maximum(np.bincount(parts.ravel()), 1)
    return (parts > 0) & (shares > _ENCLOSED)[parts]


def _without_domes(logits: np.ndarray, volume: Volume, maps: LungMaps, views: np.ndarray, window: Window) -> np.ndarray:
    """In one slice, the top of the diaphragm looks like consolidation. But there is no lung just beneath it."""
    if volume.geometry.plane != "axial" or window.lung_lost:
        return logits
    heights = maps.numbers * slice_step(volume)
    lung = logits > 0
    for row in range(1, 2 * len(logits) // 3):
        beneath = np.flatnonzero((heights < heights[row]) & (heights >= heights[row] - _DOME_MM))
        if not len(beneath) or not lung[row].any():
            continue
        view = views[row]
        dense = cv2.morphologyEx((lung[row] & (view > _DOME_ABOVE_HU)).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
        count, patches = cv2.connectedComponents(dense)
        hull = cv2.fillConvexPoly(np.zeros_like(dense), cv2.convexHull(cv2.findNonZero(lung[row].view(np.uint8))), (1,))
        depth = cv2.distanceTransform(hull, cv2.DIST_L2, 3)
        for patch in (patches == number for number in range(1, count)):
            if lung[beneath[0]][patch].mean() < 0.25 and depth[patch].min() > _CLEAR_OF_WALL:
                logits[row][patch] = _OUTSIDE
    return logits
