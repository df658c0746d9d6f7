"""The shipped network `dermoscopy`. training/dermoscopy makes it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pellucid.runtime.onnx import session

NAME = "dermoscopy"
WEIGHTS = Path(__file__).with_name("dermoscopy.onnx")
STRUCTURES = ("pigment network", "globules", "streaks", "negative network", "milia-like cysts")


def run(pixels: np.ndarray, outputs: Sequence[str]) -> list[np.ndarray]:
    """From (row, column, RGB) bytes, with sides that are multiples of 32, to (channel, row, column) maps.

    `lesion` and `structures` are log-odds at stride 8. `stride8`, `stride16` and `stride32` are features.
    """
    image = pixels.transpose(2, 0, 1)[None].astype(np.float32, order="C") / 255
    return [found[0] for found in session(WEIGHTS).run(list(outputs), {"image": image})]
