"""What the networks see of a lesion, from several angles."""

from collections.abc import Sequence

import cv2
import numpy as np

from pellucid.anatomy.feature_maps import Backbones, FeatureMaps, in_cells
from pellucid.anatomy.skin.closeup import SIDE, SQUARE, SkinView
from pellucid.core.photos import blurred_for, outer_borders, warped
from pellucid.core.threads import in_threads
from pellucid.networks.shipped import Network

_CELLS = (SIDE // 8, SIDE // 8)
# Three eighths of a turn apart, with every other one mirrored, so that no direction is favoured.
_TURNS = (0.0, 3 * np.pi / 4, np.pi, 7 * np.pi / 4)
_MARGIN = 1.05
_LEAST_SIDE = 0.5  # of the photograph's shorter one; the network has not seen lesions enlarged further
# The skin that is kept, so that a border can be seen as one.
_RIM = 0.03 * SIDE
_FADE = 0.04 * SIDE


def lesion_maps(
    view: SkinView, network: Network, extras: Sequence[Backbones | None], jobs: int, device: str
) -> list[FeatureMaps]:
    """`extras` are the further backbones that read the first cuts."""
    frames = _frames(view)
    smooth = blurred_for(view.pixels, frames[0])
    mask = view.inside * np.uint8(255)

    def maps_at(number: int) -> FeatureMaps:
        lesion = warped(mask, frames[number], SQUARE, cv2.BORDER_CONSTANT)
        square = _on_plain_skin(warped(smooth, frames[number], SQUARE, cv2.BORDER_REFLECT), lesion, view.closeup.skin)
        structures, *depths = network.run_on_photo(square, ["structures", "stride8", "stride16", "stride32"])
        extra = extras[number] if number < len(extras) else None
        more = extra(square, device) if extra else []
        return FeatureMaps(frames[number], SQUARE, in_cells(lesion, _CELLS), structures, depths, more)

    return in_threads(maps_at, range(len(frames)), jobs)


def _frames(view: SkinView) -> list[np.ndarray]:
    """Squares that hold the whole lesion, turned from the close-up's pose, which the camera's angle leaves alone."""
    closeup = view.closeup
    middle = np.full(2, (SIDE - 1) / 2)
    centre = closeup.in_photo(middle)
    border = np.concatenate(outer_borders(view.inside))
    side = max(2 * _MARGIN * np.linalg.norm(border - centre, axis=1).max(), _LEAST_SIDE * min(view.inside.shape))
    frames = []
    for number, angle in enumerate(_TURNS):
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * [(-1) ** number, 1]
        linear = closeup.to_photo[:, :2] @ turn * side / SIDE / closeup.step
        frames.append(np.column_stack([linear, centre - linear @ middle]))
    return frames


def _on_plain_skin(square: np.ndarray, lesion: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """A network sees far, so whatever lies beside the lesion is painted over."""
    away = cv2.distanceTransform((lesion < 128).view(np.uint8), cv2.DIST_L2, 3)
    cover = np.clip((away - _RIM) / _FADE, 0, 1)
    return cv2.blendLinear(square, np.full(square.shape, skin, np.uint8), 1 - cover, cover)
