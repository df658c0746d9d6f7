"""A colour JPEG at a half, a quarter or an eighth of its size, which its decoder gives for much less work."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pellucid.reading.images import require_file
from pellucid.reading.paths import ends_with
from pellucid.reading.pictures import is_coloured, open_picture

_MODES = {8: cv2.IMREAD_REDUCED_COLOR_8, 4: cv2.IMREAD_REDUCED_COLOR_4, 2: cv2.IMREAD_REDUCED_COLOR_2}
_END_OF_IMAGE = b"\xff\xd9"


@dataclass(frozen=True, eq=False)
class Reduced:
    pixels: np.ndarray  # upright, with blue first
    full_shape: tuple[int, int]
    content: bytes  # of the file


def read_reduced(path: Path, least_side: int) -> Reduced | None:
    """None for any other image, and for one that may be damaged: reading it in full will tell."""
    if not (ends_with(path, (".jpg", ".jpeg")) and require_file(path)):
        return None
    with open_picture(path) as picture:
        # A factor that leaves a remainder would shift the picture, and its flipped copy the other way.
        even = (factor for factor in _MODES if not any(side % factor for side in picture.size))
        factor = next((factor for factor in even if min(picture.size) >= factor * least_side), None)
        if factor is None or (picture.format, picture.mode) != ("JPEG", "RGB"):
            return None
        content = path.read_bytes()
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), _MODES[factor]) if content.endswith(_END_OF_IMAGE) else None
    if pixels is None or not is_coloured(pixels):
        return None
    return Reduced(pixels, (pixels.shape[0] * factor, pixels.shape[1] * factor), content)
