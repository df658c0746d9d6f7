"""What a chest may show that its findings cannot describe."""

from collections.abc import Iterator

import cv2
import numpy as np

from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT, Lungs
from pellucid.anatomy.chest.lungs.network import VIEW
from pellucid.core.images import Volume

# Logits. Air's own density bears the network out, and fluid is as dense as consolidation.
_LIKE_AIR = -1.0
_LIKE_FLUID = 0.5
_PLEURAL_SHARE = 0.025  # of the lungs
_PLEURAL_SHARE_IN_A_SLICE = 0.08
_AIR_BELOW_HU = -940
_FEWEST_SLICES = 8  # in fewer, one dome may well hide its lung
_SMALLEST_LUNG = 0.3  # of both
_AIRLESS_ABOVE_HU = -300


def doubts(volume: Volume, lungs: Lungs) -> Iterator[str]:
    if volume.geometry.plane not in (None, "axial"):
        yield f"Its slices are {volume.geometry.plane}, and too few to be cut into axial ones, which the findings need."
    maps = lungs.maps
    if lungs.window.lung_lost or maps.pleural is None:
        return
    views = lungs.window.hounsfield(np.stack([maps.frame.view(volume.voxels[at], VIEW) for at in maps.numbers]))
    sides = np.stack([maps.frame.sample(lungs.labels[at], VIEW) for at in maps.numbers])
    pleural = np.stack([cv2.resize(logits, (VIEW, VIEW)) for logits in maps.pleural])
    is_whole = len(views) >= _FEWEST_SLICES
    least = (_PLEURAL_SHARE if is_whole else _PLEURAL_SHARE_IN_A_SLICE) * np.count_nonzero(sides)
    if np.count_nonzero((pleural > _LIKE_AIR) & (views < _AIR_BELOW_HU)) > least:
        yield "There may be air between a lung and the chest wall (a pneumothorax), which no finding describes."
    if np.count_nonzero((pleural > _LIKE_FLUID) & (views > _AIRLESS_ABOVE_HU)) > least:
        yield "There may be fluid between a lung and the chest wall (an effusion), which no finding describes."
    aerated = [np.count_nonzero((sides == side) & (views < _AIRLESS_ABOVE_HU)) for side in (RIGHT, LEFT)]
    if is_whole and min(aerated) < _SMALLEST_LUNG * max(aerated):
        yield "One lung holds far less air than the other. It may be collapsed or removed, and wrongly outlined."
