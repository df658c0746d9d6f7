"""Asymmetry, by folding the lesion along its two principal axes."""

import cv2
import numpy as np

from pellucid.anatomy.skin.closeup import SIDE, Closeup
from pellucid.anatomy.skin.measurements.marks import DELTA_E, Marked

_PATTERN_BLUR = 4.0
_MOST_UNLIKE_SHARE = 0.25


def shape_asymmetry(closeup: Closeup) -> Marked:
    lesion = closeup.lesion
    inside = closeup.inside
    shares = [np.maximum(lesion - np.flip(lesion, axis), 0).sum() / lesion.sum() for axis in (0, 1)]
    unmatched = inside & ~(inside[::-1] & inside[:, ::-1])
    caption = "Outlined: the parts that overhang when the lesion is folded along either line."
    return Marked(100 * float(np.mean(shares)), caption, [unmatched], _axes(closeup))


def pattern_asymmetry(closeup: Closeup) -> Marked:
    lesion = closeup.lesion[..., None]
    inside = closeup.inside
    # Blurred within the lesion only, or the skin would lighten its rim.
    cover = cv2.GaussianBlur(lesion, (0, 0), _PATTERN_BLUR)[..., None]
    colours = cv2.GaussianBlur(closeup.lab * lesion, (0, 0), _PATTERN_BLUR) / np.maximum(cover, 1e-3)
    paired = np.stack([inside & np.flip(inside, axis) for axis in (0, 1)])
    unlike = np.stack([np.linalg.norm(colours - np.flip(colours, axis), axis=2) for axis in (0, 1)]) * paired
    worst = unlike.max(axis=0)
    caption = "Outlined: the quarter of the lesion whose colour differs most from that across either line."
    caption += DELTA_E
    patch = worst > np.quantile(worst[inside], 1 - _MOST_UNLIKE_SHARE)
    return Marked(float(unlike.sum() / max(paired.sum(), 1)), caption, [patch], _axes(closeup))


def _axes(closeup: Closeup) -> list[np.ndarray]:
    left, top, width, height = cv2.boundingRect(closeup.inside.view(np.uint8))
    middle = (SIDE - 1) / 2
    return [np.array([[left, middle], [left + width, middle]]), np.array([[middle, top], [middle, top + height]])]
