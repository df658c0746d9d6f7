"""Larger backbones, beside an anatomy's own network."""

import threading
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from pellucid.networks.backbone import Backbone, as_input, digest_of, full_name, load_weights, weights_of
from pellucid.networks.devices import device_type, resolve_device

_STRIDES = (8, 16, 32)
_turn = threading.Lock()  # torch takes every core, so cases take turns with it


class ExtraBackbones:
    def __init__(self, names: Sequence[str], arrays: Mapping[str, np.ndarray] | None = None) -> None:
        """Pretrained, unless `arrays` holds their weights."""
        self.networks = nn.ModuleList([Backbone(full_name(name), _STRIDES, arrays is None) for name in names])
        # Through half precision either way, so that a saved model is just what was trained.
        load_weights(self.networks, self.arrays() if arrays is None else arrays)
        self.checksum = digest_of(self.networks)

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            name: array.astype(np.float16) if array.dtype == np.float32 and array.ndim > 1 else array
            for name, array in weights_of(self.networks).items()
        }

    def device_name(self, device: str) -> str:
        return device_type(device)

    @torch.no_grad()
    def __call__(self, pixels: np.ndarray, device: str) -> list[np.ndarray]:
        with _turn:
            place = resolve_device(device)
            if next(self.networks.parameters()).device != place:
                self.networks.to(place)
            image = as_input(pixels[None], place)
            return [depth[0].permute(2, 0, 1).cpu().numpy() for network in self.networks for depth in network(image)]
