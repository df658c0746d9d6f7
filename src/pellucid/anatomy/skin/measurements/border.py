"""The border: how ragged it is, how abruptly the pigment ends at it, and how far it spans."""

import cv2
import numpy as np

from pellucid.anatomy.skin.closeup import Closeup
from pellucid.anatomy.skin.measurements.marks import Marked

_POINTS = 256
_SMOOTHING = np.array([1, 4, 6, 4, 1]) / 16
_ACROSS = np.arange(-14, 7, 2)  # pixels of the close-up, outwards
_ABRUPT_RISE = 12.0  # in L*, within 4 pixels, which is 2% of the lesion's length


def border_of(closeup: Closeup) -> np.ndarray:
    """Evenly spaced points, smoothed so that the pixels' steps add no length."""
    outlines, _ = cv2.findContours(closeup.inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = max(outlines, key=len)[:, 0].astype(float)
    points = np.vstack([points, points[:1]])
    along = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    wanted = np.linspace(0, along[-1], _POINTS, endpoint=False)
    even = np.column_stack([np.interp(wanted, along, points[:, axis]) for axis in (0, 1)])
    return np.sum([weight * np.roll(even, shift, axis=0) for shift, weight in enumerate(_SMOOTHING, -2)], axis=0)


def border_irregularity(closeup: Closeup) -> Marked:
    border = border_of(closeup).astype(np.float32)
    moments = cv2.moments(border)
    if moments["m00"] < 1:
        return Marked(0.0, "")
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / moments["m00"]
    variances, directions = np.linalg.eigh(spread)
    radii = np.sqrt(variances) * np.sqrt(moments["m00"] / np.pi / np.sqrt(variances.prod()))
    turn = np.linspace(0, 2 * np.pi, _POINTS)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    ellipse = np.column_stack([np.cos(turn), np.sin(turn)]) * radii @ directions.T + centre
    excess = cv2.arcLength(border, True) / cv2.arcLength(ellipse.astype(np.float32), True) - 1
    caption = "The border, and the ellipse of the same area and proportions."
    return Marked(100 * max(excess, 0.0), caption, [closeup.inside], [ellipse])


def abrupt_border(closeup: Closeup) -> Marked:
    border = border_of(closeup)
    tangents = np.roll(border, -3, axis=0) - np.roll(border, 3, axis=0)
    outwards = tangents[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(tangents, axis=1, keepdims=True), 1e-6)
    probes = (border[:, None] + _ACROSS[:, None] * outwards[:, None]).astype(np.float32)
    lightness = cv2.remap(closeup.lab[..., 0].copy(), probes, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    seen = cv2.remap(closeup.shown.view(np.uint8), probes, None, cv2.INTER_NEAREST)[:, -2] > 0
    rises = (lightness[:, 2:] - lightness[:, :-2]).max(axis=1)
    abrupt = seen & (np.mean([np.roll(rises, shift) for shift in range(-4, 5)], axis=0) > _ABRUPT_RISE)
    rows = np.flatnonzero(abrupt)
    stretches = [border[run] for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(run) > 1]
    caption = "The stretches of border at which the pigment ends abruptly."
    return Marked(100 * len(rows) / max(int(seen.sum()), 1), caption, lines=stretches)


def long_axis(closeup: Closeup) -> Marked:
    """In the photograph's pixels."""
    hull = cv2.convexHull(cv2.findNonZero(closeup.inside.view(np.uint8))).reshape(-1, 2).astype(float)
    apart = np.linalg.norm(hull[:, None] - hull, axis=2)
    ends = hull[list(np.unravel_index(apart.argmax(), apart.shape))]
    return Marked(float(apart.max() + 0.5) * closeup.step, "The lesion's longest diameter.", calipers=[ends])
