"""A lesion's measurements, from its survey."""

import math

import numpy as np

from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.rim import OFFSETS
from pellucid.anatomy.general.survey import Survey, unit_of
from pellucid.anatomy.grey import CALCIUM

# Calcium at the border makes it no sharper to the eye, as a window that shows a dark background ends near here.
_BRIGHTEST = 100.0


def mean_diameter(found: Survey, box: Box) -> float:
    return (found.axes.long + found.axes.short) / 2


def calcified_share(found: Survey, box: Box) -> float:
    return 100 * np.count_nonzero(found.levels > CALCIUM) / len(found.levels)


def concavity(found: Survey, box: Box) -> float:
    return 100 * max(1 - found.outline.weights @ found.outline.borders.areas / found.hull, 0.0)


def spikes(found: Survey, box: Box) -> float:
    return found.strands.weights.sum()


def sharpness(found: Survey, box: Box) -> float:
    weights = free_lengths(found)
    return np.abs(falls(weights @ seen_profiles(found), box)).max() / weights.sum()


def free_lengths(found: Survey) -> np.ndarray:
    """By point, the border that is clear of the wall; or all of it, where none is."""
    free = np.where(found.wall, 0, found.edge.lengths)
    return free if free.any() else found.edge.lengths


def seen_profiles(found: Survey) -> np.ndarray:
    return found.profiles if math.isnan(found.background) else np.minimum(found.profiles, _BRIGHTEST)


def falls(profiles: np.ndarray, box: Box) -> np.ndarray:
    """Per mm outwards, over two steps of each profile."""
    return (profiles[..., :-2] - profiles[..., 2:]) / ((OFFSETS[2] - OFFSETS[0]) * unit_of(box.spacing))
