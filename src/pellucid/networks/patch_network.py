"""The general backbone, which describes each patch of any picture."""

import threading
from collections.abc import Mapping
from functools import cache

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file

from pellucid.networks.devices import fastest_precision, on_one_core, resolve_device
from pellucid.networks.hub import downloaded, in_named_folder, not_loaded
from pellucid.networks.tensors import as_input, digest_of
from pellucid.networks.vision_transformer import GRID, VisionTransformer, positions_on

NAME = "vit_small_patch14_dinov2.lvd142m"
# The sixth and the ninth. In later layers a patch knows the whole picture, so its place explains nothing.
_LAYERS = [5, 8]
_DEPTH = 12
_placing = threading.Lock()


class PatchNetwork:
    def __init__(self, arrays: Mapping[str, np.ndarray] | None = None, depth: int = _LAYERS[-1] + 1) -> None:
        """Pretrained, unless `arrays` holds its weights."""
        with torch.device("meta"):
            self._network = VisionTransformer(depth)
        given = arrays or _pretrained()
        # Through half precision either way, so that a saved model is just what was trained.
        self.arrays = {name: given[name].astype(np.float16) for name in self._network.state_dict()}
        self._load()
        self.checksum = digest_of(self._network)
        self._placed = ""

    def device_name(self, device: str) -> str:
        place = resolve_device(device)
        return f"{place.type} {fastest_precision(place)}"

    def patches(self, pixels: np.ndarray, device: str) -> np.ndarray:
        """From RGB bytes, in whole patches, to (patch, feature) in reading order."""
        image = self._input(pixels, device)
        with torch.inference_mode():
            layers = list(self._network.layers(image))
            patches = torch.cat([self._network.norm(layers[at][1:]) for at in _LAYERS], dim=1)
        return patches.float().cpu().numpy()

    def pooled(self, pixels: np.ndarray, device: str) -> np.ndarray:
        """The last layer's class token, and the mean of its patches."""
        image = self._input(pixels, device)
        with torch.inference_mode():
            *_, last = self._network.layers(image)
            tokens = self._network.norm(last).float()
        return torch.cat([tokens[0], tokens[1:].mean(dim=0)]).cpu().numpy()

    def _input(self, pixels: np.ndarray, device: str) -> torch.Tensor:
        on_one_core()
        place = resolve_device(device)
        with _placing:
            if self._placed != str(place):
                self._load()
                self._network.to(place, fastest_precision(place))
                self._placed = str(place)
        return as_input(pixels[None], place)

    def _load(self) -> None:
        weights = {name: torch.tensor(array).float() for name, array in self.arrays.items()}
        self._network.load_state_dict(weights, assign=True)


def _pretrained() -> dict[str, np.ndarray]:
    try:
        arrays = load_file(in_named_folder(NAME) or downloaded(NAME))
    except (OSError, SafetensorError) as error:
        raise not_loaded(NAME, error) from error
    return arrays | {"pos_embed": positions_on(torch.tensor(arrays["pos_embed"]), GRID, GRID).numpy()}


@cache
def pretrained_network(whole: bool = False) -> PatchNetwork:
    return PatchNetwork(depth=_DEPTH) if whole else PatchNetwork()
