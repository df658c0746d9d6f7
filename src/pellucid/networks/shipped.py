"""The networks that ship with Pellucid. They run without torch.

A model file records the ones that it was fitted with, so a released file never changes: a better one gets a new name.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pellucid.core.errors import ModelFileError

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Network:
    name: str
    checksum: str  # the start of its file's SHA-256

    def __str__(self) -> str:
        return f"{self.name} ({self.checksum})"

    @property
    def path(self) -> Path:
        return FOLDER / f"{self.name}.onnx"

    def run(self, image: np.ndarray, outputs: Sequence[str] | None = None) -> list[np.ndarray]:
        """For one image, as (channel, row, column) from 0 to 1."""
        batch = np.ascontiguousarray(image[None], np.float32)
        return [found[0] for found in _session(self).run(outputs, {"image": batch})]

    def run_on_photo(self, pixels: np.ndarray, outputs: Sequence[str] | None = None) -> list[np.ndarray]:
        """For (row, column, RGB) bytes."""
        return self.run(pixels.transpose(2, 0, 1) / np.float32(255), outputs)


APPEARANCE_1 = Network("appearance-1", "0ca495e9d1e48eb1")
DERMOSCOPY_1 = Network("dermoscopy-1", "a7396139b6e1ec15")
DERMOSCOPY_2 = Network("dermoscopy-2", "f88ed5794cce4389")
LUNGS_1 = Network("lungs-1", "373dccda26197fe5")
LUNGS_2 = Network("lungs-2", "f80a93672a660723")
NODULES_1 = Network("nodules-1", "24dd04f6e6b4a770")
NETWORKS = [APPEARANCE_1, DERMOSCOPY_1, DERMOSCOPY_2, LUNGS_1, LUNGS_2, NODULES_1]


@cache
def _session(network: Network) -> Any:
    """It takes one core, and any number of threads may share it."""
    import onnxruntime

    content = network.path.read_bytes()
    if not hashlib.sha256(content).hexdigest().startswith(network.checksum):
        raise ModelFileError(f"{network.path}: it is not the network that was released. Install Pellucid again.")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
