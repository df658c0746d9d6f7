"""From a photograph to its lesion's mask."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.segmentation.deeplabv3 import ASPP

from pellucid.core.errors import ModelFileError
from pellucid.core.photos import black_frame, largest_part
from pellucid.networks.backbone import Normalise, create_network
from pellucid.networks.tensors import as_input, load_weights, weights_of
from pellucid.writing.container import Stored, read_stored, rebuilding

SIDE = 224
BACKBONE = "mobilenetv3_large_100.ra_in1k"
_CHANNELS = 96
# Training images are softened by being turned and magnified; a sharper one would be unfamiliar.
_SOFTENING = 0.8
# Many training outlines are drawn loosely, so even odds lie a little outside the lesion.
_LEAST_ODDS = 1.0


class Segmenter(nn.Module):
    def __init__(self, backbone: str = BACKBONE, stride: int = 16, pretrained: bool = False) -> None:
        super().__init__()
        self.settings = {"backbone": backbone, "stride": stride}
        self.features = create_network(backbone, pretrained, features_only=True, out_indices=(4,), output_stride=stride)
        self.normalise = Normalise(self.features)
        self.head = nn.Sequential(
            # Narrowing first keeps the pyramid, and so the shipped file, small.
            nn.Conv2d(self.features.feature_info.channels()[-1], 128, 1, bias=False),
            nn.BatchNorm2d(128),
            nn.ReLU(),
            ASPP(128, [rate * 16 // stride for rate in (2, 4, 6)], _CHANNELS),
            nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1, bias=False),
            nn.BatchNorm2d(_CHANNELS),
            nn.ReLU(),
            nn.Conv2d(_CHANNELS, 1, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        logits = self.head(self.features(self.normalise(images))[-1])
        return functional.interpolate(logits, images.shape[-2:], mode="bilinear")[:, 0]

    @torch.no_grad()
    def segment(self, pixels: np.ndarray) -> np.ndarray:
        """The one largest lesion, without holes, at the photograph's size. It may be empty."""
        height, width = pixels.shape[:2]
        return cv2.resize(self.lesion_odds(pixels), (width, height), interpolation=cv2.INTER_LINEAR) > 0

    def lesion_odds(self, pixels: np.ndarray) -> np.ndarray:
        """Log-odds on a square grid, averaged over the four quarter turns."""
        small = shrunk(pixels)
        image = as_input(cv2.GaussianBlur(small, (0, 0), _SOFTENING)[None], self.normalise.mean.device)
        logits = self(torch.cat([image.rot90(turns, (2, 3)) for turns in range(4)]))
        odds = torch.stack([logits[turns].rot90(-turns) for turns in range(4)]).mean(0).cpu().numpy() - _LEAST_ODDS
        lesion = largest_part((odds > 0) & ~black_frame(small))
        return np.where(lesion, 1, -1).astype(np.float32) * np.maximum(np.abs(odds), 1e-3)

    def state(self) -> Stored:
        """Half precision, which halves the file; variances keep their range."""
        arrays = {
            name: array.astype(np.float16) if array.dtype == np.float32 and array.ndim > 1 else array
            for name, array in weights_of(self).items()
        }
        return Stored("segmenter", self.settings, arrays)

    @classmethod
    def from_state(cls, state: Stored) -> Segmenter:
        segmenter = cls(**state.settings)
        load_weights(segmenter, state.arrays)
        return segmenter.eval()


def load_segmenter(path: Path) -> Segmenter:
    state = read_stored(path)
    if state.method != "segmenter":
        raise ModelFileError(f"{path}: it is a classifier. Give a file that 'pellucid train-segmenter' wrote.")
    with rebuilding(path):
        return Segmenter.from_state(state)


def shrunk(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def dice(one: np.ndarray, other: np.ndarray) -> float:
    total = np.count_nonzero(one) + np.count_nonzero(other)
    return 2 * np.count_nonzero(one & other) / total if total else 1.0
