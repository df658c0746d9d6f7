"""Pictures and weights, between NumPy and torch."""

import hashlib
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn


def digest_of(module: nn.Module) -> str:
    """Names a network by its weights, for the cache."""
    digest = hashlib.sha256()
    for tensor in module.state_dict().values():
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()


def as_input(pixels: np.ndarray, device: torch.device) -> Tensor:
    """(image, row, column, RGB) bytes as (image, RGB, row, column) in 0..1."""
    return torch.tensor(np.ascontiguousarray(pixels), device=device).permute(0, 3, 1, 2) / 255


def weights_of(module: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_weights(module: nn.Module, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
    own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    module.load_state_dict({name: torch.tensor(array) for name, array in own.items()})
