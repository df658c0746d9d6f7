"""What a chest may show that its findings cannot describe."""

from collections.abc import Iterator

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.finding import AIR_BELOW_HU, AIRLESS_ABOVE_HU, LEFT, LIKE_AIR, RIGHT, Lungs
from pellucid.anatomy.chest.lungs.network import VIEW
from pellucid.core.images import Volume

_LIKE_FLUID = 0.0  # a logit, higher than air's, since fluid is as dense as consolidation
_PLEURAL_SHARE = 0.015  # of the lungs
_PLEURAL_SHARE_IN_A_SLICE = 0.08
_FEWEST_SLICES = 8  # in fewer, one dome may well hide its lung
_SMALLEST_LUNG = 0.3  # of both


def doubts(volume: Volume, lungs: Lungs) -> Iterator[str]:
    if volume.geometry.plane not in (None, "axial"):
        yield f"Its slices are {volume.geometry.plane}, and too few to be cut into axial ones, which the findings need."
    maps = lungs.maps
    if lungs.window.lung_lost or maps.pleural is None:
        return
    views = lungs.window.hounsfield(maps.views(volume))
    sides = np.stack([maps.frame.sample(lungs.labels[at], VIEW) for at in maps.numbers])
    pleural = np.stack([cv2.resize(logits, (VIEW, VIEW)) for logits in maps.pleural])
    is_whole = len(views) >= _FEWEST_SLICES
    least = (_PLEURAL_SHARE if is_whole else _PLEURAL_SHARE_IN_A_SLICE) * np.count_nonzero(sides)
    if np.count_nonzero((pleural > LIKE_AIR) & (views < AIR_BELOW_HU)) > least:
        yield "There may be air between a lung and the chest wall (a pneumothorax), which no finding describes."
    if np.count_nonzero((pleural > _LIKE_FLUID) & (views > AIRLESS_ABOVE_HU)) > least:
        yield "There may be fluid between a lung and the chest wall (an effusion), which no finding describes."
    aerated = [np.count_nonzero((sides == side) & (views < AIRLESS_ABOVE_HU)) for side in (RIGHT, LEFT)]
    if is_whole and min(aerated) < _SMALLEST_LUNG * max(aerated):
        yield "One lung holds far less air than the other. It may be collapsed or removed, and wrongly outlined."
