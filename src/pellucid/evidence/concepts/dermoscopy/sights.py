"""What the networks see of a lesion, from several angles."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from pellucid.core.threads import in_threads
from pellucid.evidence.skin.closeup import SIDE, sampled, warped
from pellucid.evidence.skin.network import run
from pellucid.evidence.skin.view import SkinView, skin_view
from pellucid.evidence.subject import Subject

CELLS = SIDE // 8
# Three eighths of a turn apart, with every other one mirrored, so that no direction is favoured.
_TURNS = (0.0, 3 * np.pi / 4, np.pi, 7 * np.pi / 4)
_MARGIN = 1.05
_LEAST_SIDE = 0.5  # of the photograph's shorter one; the network has not seen lesions enlarged further
_RIM, _FADE = 0.03 * SIDE, 0.04 * SIDE  # the skin that is kept, so that a border can be seen as one


class Beside(Protocol):
    """Larger backbones, which are loaded only where a model has them."""

    def __call__(self, square: np.ndarray, device: str) -> list[np.ndarray]:
        """From RGB bytes to (channel, row, column) features."""
        ...

    def arrays(self) -> dict[str, np.ndarray]: ...

    def device_name(self, device: str) -> str: ...


@dataclass(frozen=True, eq=False)
class Sight:
    """One view. Maps are (channel, row, column), and tile the same square."""

    to_photo: np.ndarray  # 2x3, from the square's (x, y)
    lesion: np.ndarray  # each of the finest cells' share that is lesion
    structures: np.ndarray  # log-odds
    features: list[np.ndarray]  # at strides 8, 16 and 32
    beside: list[np.ndarray]  # a larger backbone's, in the first view alone

    def weights(self, side: int) -> np.ndarray:
        """Each cell's part in a mean over the lesion."""
        shares = cv2.resize(self.lesion, (side, side), interpolation=cv2.INTER_AREA) + np.float32(1e-9)
        return (shares / shares.sum()).ravel()

    def mean(self, maps: np.ndarray) -> np.ndarray:
        return maps.reshape(len(maps), -1) @ self.weights(maps.shape[1])

    def cells(self) -> np.ndarray:
        """(cell, feature): all that tells where a structure lies."""
        coarse = self.features[1].repeat(2, axis=1).repeat(2, axis=2)
        return np.concatenate([self.structures, self.features[0], coarse]).reshape(-1, CELLS * CELLS).T

    def share_of(self, mask: np.ndarray) -> np.ndarray:
        """Of each finest cell, for a mask on the working photograph's grid."""
        return _in_cells(sampled(mask * np.uint8(255), self.to_photo, cv2.BORDER_CONSTANT))


def sights_of(subject: Subject, beside: Beside | None) -> list[Sight]:
    view = subject.once(skin_view)
    frames = _frames(view)
    step = float(np.hypot(*frames[0][:, 0]))
    smooth = cv2.GaussianBlur(view.pixels, (0, 0), 0.35 * step) if step > 1.3 else view.pixels
    mask = view.lesion * np.uint8(255)

    def see(number: int) -> Sight:
        lesion = warped(mask, frames[number], cv2.BORDER_CONSTANT)
        square = _on_plain_skin(warped(smooth, frames[number], cv2.BORDER_REFLECT), lesion, view.closeup.skin)
        structures, *features = run(square, ["structures", "stride8", "stride16", "stride32"])
        more = beside(square, subject.device) if beside and number == 0 else []
        return Sight(frames[number], _in_cells(lesion), structures, features, more)

    return in_threads(see, range(len(frames)), subject.jobs)


def _frames(view: SkinView) -> list[np.ndarray]:
    """Squares that hold the whole lesion, turned from the close-up's pose, which the camera's angle leaves alone."""
    closeup, middle = view.closeup, np.full(2, (SIDE - 1) / 2)
    centre = closeup.in_photo(middle)
    border = np.concatenate(cv2.findContours(view.lesion.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    side = max(2 * _MARGIN * np.linalg.norm(border[:, 0] - centre, axis=1).max(), _LEAST_SIDE * min(view.lesion.shape))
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


def _in_cells(square: np.ndarray) -> np.ndarray:
    return cv2.resize(square.astype(np.float32) / 255, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
