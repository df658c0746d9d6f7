"""A lesion's measurements, from its survey."""

import math

import numpy as np

from pellucid.evidence.measurements.box import Box
from pellucid.evidence.measurements.rim import OFFSETS
from pellucid.evidence.measurements.survey import Survey, unit_of

SOLID = -450.0  # half way from lung to soft tissue, so that a blurred solid part keeps its size
CALCIUM = 200.0

# Calcium at the border makes it no sharper to the eye, as a lung window ends near here.
_BRIGHTEST_IN_LUNG = 100.0


def mean_diameter(found: Survey, box: Box) -> float:
    return (found.axes.long + found.axes.short) / 2


def solid_share(found: Survey, box: Box) -> float:
    return 100 * np.count_nonzero(found.levels > SOLID) / len(found.levels)


def calcified_share(found: Survey, box: Box) -> float:
    return 100 * np.count_nonzero(found.levels > CALCIUM) / len(found.levels)


def wall_contact(found: Survey, box: Box) -> float:
    return 100 * found.edge.lengths[found.wall].sum() / found.edge.lengths.sum()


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
    return found.profiles if math.isnan(found.lung) else np.minimum(found.profiles, _BRIGHTEST_IN_LUNG)


def falls(profiles: np.ndarray, box: Box) -> np.ndarray:
    """Per mm outwards, over two steps of each profile."""
    return (profiles[..., :-2] - profiles[..., 2:]) / ((OFFSETS[2] - OFFSETS[0]) * unit_of(box.spacing))
