"""The general backbone, which describes each patch of any picture."""

import threading
import timeit
from collections.abc import Mapping
from functools import cache

import numpy as np
import torch

from pellucid.networks.backbone import Normalise, as_input, create_network, digest_of, load_weights, weights_of
from pellucid.networks.devices import on_one_core, resolve_device

NAME = "vit_small_patch14_dinov2.lvd142m"
# The sixth and the ninth. In later layers a patch knows the whole picture, so its place explains nothing.
_LAYERS = [5, 8]
_DEPTH = 12
_placing = threading.Lock()


class PatchNetwork:
    def __init__(self, arrays: Mapping[str, np.ndarray] | None = None, depth: int = _LAYERS[-1] + 1) -> None:
        """Pretrained, unless `arrays` holds its weights."""
        network = create_network(NAME, arrays is None, img_size=224, dynamic_img_size=True)
        network.blocks = network.blocks[:depth]
        self._network = network.eval()
        self._normalise = Normalise(network)
        # Through half precision either way, so that a saved model is just what was trained.
        self.arrays = {name: array.astype(np.float16) for name, array in (arrays or weights_of(network)).items()}
        load_weights(network, self.arrays)
        self.checksum = digest_of(network)
        self._placed = ""

    def device_name(self, device: str) -> str:
        place = resolve_device(device)
        return f"{place.type} {_precision(place)}"

    def patches(self, pixels: np.ndarray, device: str) -> np.ndarray:
        """From RGB bytes, in whole patches, to (patch, feature) in reading order."""
        image = self._input(pixels, device)
        with torch.inference_mode():
            layers = self._network.forward_intermediates(
                image, _LAYERS, norm=True, output_fmt="NLC", intermediates_only=True
            )
        return torch.cat(layers, dim=2)[0].float().cpu().numpy()

    def pooled(self, pixels: np.ndarray, device: str) -> np.ndarray:
        """The last layer's class token, and the mean of its patches."""
        image = self._input(pixels, device)
        with torch.inference_mode():
            tokens = self._network.forward_features(image)[0].float()
        return torch.cat([tokens[0], tokens[1:].mean(dim=0)]).cpu().numpy()

    def _input(self, pixels: np.ndarray, device: str) -> torch.Tensor:
        on_one_core()
        place = resolve_device(device)
        with _placing:
            if self._placed != str(place):
                load_weights(self._network.float(), self.arrays)
                self._network.to(place, _precision(place))
                self._normalise.to(place)
                self._placed = str(place)
        return self._normalise(as_input(pixels[None], place)).to(_precision(place))


@cache
def pretrained_network(whole: bool = False) -> PatchNetwork:
    return PatchNetwork(depth=_DEPTH) if whole else PatchNetwork()


@cache
def _precision(device: torch.device) -> torch.dtype:
    """bfloat16 is a few times as fast on processors that have it, and many times as slow on the rest."""
    if device.type != "cpu":
        return torch.float32

    def seconds(kind: torch.dtype) -> float:
        matrix = torch.ones(512, 512, dtype=kind)
        return min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=8))

    return min(torch.bfloat16, torch.float32, key=seconds)
