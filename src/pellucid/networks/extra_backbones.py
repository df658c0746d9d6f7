"""Larger backbones, beside an anatomy's own network."""

import math
import threading
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from pellucid.networks.devices import device_type, resolve_device
from pellucid.networks.patch_network import PatchNetwork, pretrained_network
from pellucid.networks.revisions import GENERAL
from pellucid.networks.tensors import as_input, digest_of, load_weights, weights_of
from pellucid.writing.container import prefixed, under

_STRIDES = (8, 16, 32)
_turn = threading.Lock()  # torch takes every core, so cases take turns with it


class ExtraBackbones:
    def __init__(self, names: Sequence[str], arrays: Mapping[str, np.ndarray] | None = None) -> None:
        """Pretrained, unless `arrays` holds their weights."""
        others = [name for name in names if name != GENERAL]
        self.networks = nn.ModuleList([_of_timm(name, arrays is None) for name in others])
        self.general = None
        if GENERAL in names:
            self.general = pretrained_network() if arrays is None else PatchNetwork(under("general.", arrays))
        # Through half precision either way, so that a saved model is just what was trained.
        stored = self.arrays() if arrays is None else arrays
        load_weights(self.networks, {name: array for name, array in stored.items() if not name.startswith("general.")})
        self.checksum = digest_of(self.networks) + (self.general.checksum if self.general else "")

    def arrays(self) -> dict[str, np.ndarray]:
        halved = {
            name: array.astype(np.float16) if array.dtype == np.float32 and array.ndim > 1 else array
            for name, array in weights_of(self.networks).items()
        }
        return halved | (prefixed("general.", self.general.arrays) if self.general else {})

    def device_name(self, device: str) -> str:
        return self.general.device_name(device) if self.general else device_type(device)

    def __call__(self, pixels: np.ndarray, device: str) -> list[np.ndarray]:
        """For a square."""
        maps = self._of_others(pixels, device) if self.networks else []
        if self.general:
            patches = self.general.patches(pixels, device)
            side = math.isqrt(len(patches))
            maps.append(patches.T.reshape(-1, side, side))
        return maps

    @torch.no_grad()
    def _of_others(self, pixels: np.ndarray, device: str) -> list[np.ndarray]:
        with _turn:
            place = resolve_device(device)
            if next(self.networks.parameters()).device != place:
                self.networks.to(place)
            image = as_input(pixels[None], place)
            return [depth[0].permute(2, 0, 1).cpu().numpy() for network in self.networks for depth in network(image)]


def _of_timm(name: str, pretrained: bool) -> nn.Module:
    from pellucid.networks.backbone import Backbone, full_name  # late, as timm is slow to import

    return Backbone(full_name(name), _STRIDES, pretrained)
