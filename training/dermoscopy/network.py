"""MobileNetV3 with a light decoder, for photographs whose sides are multiples of 32."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pellucid.networks.backbone import Normalise, create_network

ENCODER = "mobilenetv3_large_100.ra_in1k"
FINE_CHANNELS = 64
MIDDLE_CHANNELS = 256


class Outputs(NamedTuple):
    """All but `pooled` are (image, channel, row, column)."""

    lesion: Tensor  # log-odds, at stride 8
    structures: Tensor  # likewise
    stride8: Tensor
    stride16: Tensor
    stride32: Tensor
    pooled: Tensor


def _pointwise(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1, bias=False), nn.BatchNorm2d(outputs))


def _mixing(channels: int) -> nn.Sequential:
    spatial = nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False)
    return nn.Sequential(nn.ReLU(), spatial, _pointwise(channels, channels), nn.ReLU())


def _doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class DermoscopyNetwork(nn.Module):
    def __init__(self, structures: int, pretrained: bool) -> None:
        super().__init__()
        self.encoder = create_network(ENCODER, pretrained, features_only=True, out_indices=(1, 2, 3, 4))
        self.normalise = Normalise(self.encoder)
        at4, at8, at16, at32 = self.encoder.feature_info.channels()
        self.context = nn.Conv2d(at32, MIDDLE_CHANNELS, 1)
        self.from32 = _pointwise(at32, MIDDLE_CHANNELS)
        self.from16 = _pointwise(at16, MIDDLE_CHANNELS)
        self.middle = _mixing(MIDDLE_CHANNELS)
        self.from_middle = _pointwise(MIDDLE_CHANNELS, FINE_CHANNELS)
        self.from8 = _pointwise(at8 + at4, FINE_CHANNELS)
        self.fine = _mixing(FINE_CHANNELS)
        self.maps = nn.Conv2d(FINE_CHANNELS, 1 + structures, 1)

    def early_layers(self) -> nn.ModuleList:
        """These find edges and colours already, and take a large share of a training step's time."""
        return nn.ModuleList([self.encoder.conv_stem, self.encoder.bn1, *self.encoder.blocks[:2]])

    def forward(self, images: Tensor) -> Outputs:
        at4, at8, at16, at32 = self.encoder(self.normalise(images))
        pooled = at32.mean((2, 3), keepdim=True)
        middle = self.middle(_doubled(self.from32(at32) + self.context(pooled)) + self.from16(at16))
        detail = self.from8(torch.cat([at8, functional.avg_pool2d(at4, 2)], 1))
        fine = self.fine(_doubled(self.from_middle(middle)) + detail)
        maps = self.maps(fine)
        return Outputs(maps[:, :1], maps[:, 1:], fine, middle, at32, pooled.flatten(1))
