"""From a photograph to its lesion."""

from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.core.photos import black_frame, blurred_for, largest_part, outer_borders, resized, warped
from pellucid.networks.shipped import Network

_SIDE = 224
_FLIPS = ((), (0, 1))
# An eighth of a turn apart, give or take quarters, with every other one mirrored.
_TURNS = np.radians([0, 135, 202.5, 337.5])
_MARGIN = 1.25
_LEAST_SIDE = 0.6  # of the photograph's shorter one
_DOUBTFUL_ODDS = 1.0
_LEAST_SURE_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Lesion:
    inside: np.ndarray  # the one largest, without holes, at the photograph's size. It may be empty
    sure_share: float = 1.0  # what is surely lesion, over what may be

    @property
    def is_unsure(self) -> bool:
        return self.sure_share < _LEAST_SURE_SHARE


def first_look(pixels: np.ndarray, network: Network) -> Lesion:
    zoom = _SIDE / max(pixels.shape[:2])
    height, width = (32 * max(1, round(side * zoom / 32)) for side in pixels.shape[:2])  # the network's sizes
    small = resized(pixels, width, height)
    flipped = [np.flip(network.run_on_photo(np.flip(small, axes), ["lesion"])[0][0], axes) for axes in _FLIPS]
    odds = cv2.resize(np.mean(flipped, axis=0), (width, height), interpolation=cv2.INTER_CUBIC)
    odds[black_frame(small) & (odds > -1)] = -1
    return Lesion(largest_part(cv2.resize(odds, pixels.shape[1::-1]) > 0))


def find_lesion(pixels: np.ndarray, network: Network) -> Lesion:
    """A second look, at the lesion's own scale and from several angles, hardly depends on how the camera was held."""
    first = first_look(pixels, network)
    if not first.inside.any():
        return first
    centre, radius = cv2.minEnclosingCircle(outer_borders(first.inside)[0])
    side = np.clip(2 * _MARGIN * radius, _LEAST_SIDE * min(pixels.shape[:2]), _MARGIN * max(pixels.shape[:2]))
    frames = [_frame(np.array(centre), side, angle, number % 2 == 1) for number, angle in enumerate(_TURNS)]
    smooth = blurred_for(pixels, frames[0])
    odds = np.mean([_odds_in(frame, smooth, network) for frame in frames], axis=0)
    odds[black_frame(pixels)] = -2 * _DOUBTFUL_ODDS
    inside = largest_part(odds > 0)
    possible = np.count_nonzero(largest_part(odds > -_DOUBTFUL_ODDS))
    return Lesion(inside, np.count_nonzero(inside & (odds > _DOUBTFUL_ODDS)) / max(int(possible), 1))


def _frame(centre: np.ndarray, side: float, angle: float, mirrored: bool) -> np.ndarray:
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * [-1 if mirrored else 1, 1] * side / _SIDE
    return np.column_stack([linear, centre - linear @ np.full(2, (_SIDE - 1) / 2)])


def _odds_in(frame: np.ndarray, pixels: np.ndarray, network: Network) -> np.ndarray:
    """On the photograph's grid."""
    (odds,) = network.run_on_photo(warped(pixels, frame, (_SIDE, _SIDE), cv2.BORDER_REFLECT), ["lesion"])[0]
    fine = cv2.resize(odds, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    return cv2.warpAffine(fine, frame, pixels.shape[1::-1], borderValue=(-4 * _DOUBTFUL_ODDS,))
