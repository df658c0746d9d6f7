"""DINOv2-small's forward pass, with timm's names for its weights.

Importing timm takes seconds, and torch's fused attention takes twice as long on a processor as plain products do.
"""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH = 384
_HEADS = 6
_PATCH = 14
GRID = 16  # patches a side, for which the positions are kept
_MEAN = (0.485, 0.456, 0.406)
_DEVIATION = (0.229, 0.224, 0.225)


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(_WIDTH, eps=1e-6)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(_WIDTH, 3 * _WIDTH), "proj": nn.Linear(_WIDTH, _WIDTH)})
        self.ls1 = nn.ParameterDict({"gamma": torch.empty(_WIDTH)})
        self.norm2 = nn.LayerNorm(_WIDTH, eps=1e-6)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(_WIDTH, 4 * _WIDTH), "fc2": nn.Linear(4 * _WIDTH, _WIDTH)})
        self.ls2 = nn.ParameterDict({"gamma": torch.empty(_WIDTH)})

    def forward(self, tokens: Tensor) -> Tensor:
        queries, keys, values = self.attn["qkv"](self.norm1(tokens)).unflatten(1, (3, _HEADS, -1)).permute(1, 2, 0, 3)
        attention = (queries * queries.shape[-1] ** -0.5 @ keys.mT).softmax(dim=-1)
        tokens = tokens + self.ls1["gamma"] * self.attn["proj"]((attention @ values).transpose(0, 1).flatten(1))
        return tokens + self.ls2["gamma"] * self.mlp["fc2"](functional.gelu(self.mlp["fc1"](self.norm2(tokens))))


class VisionTransformer(nn.Module):
    def __init__(self, depth: int) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.empty(1, 1, _WIDTH))
        self.pos_embed = nn.Parameter(torch.empty(1, 1 + GRID**2, _WIDTH))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, _WIDTH, _PATCH, _PATCH)})
        self.blocks = nn.ModuleList(_Block() for _ in range(depth))
        self.norm = nn.LayerNorm(_WIDTH, eps=1e-6)

    def layers(self, image: Tensor) -> Iterator[Tensor]:
        """From one image in 0..1 to each layer's (token, feature), not yet normed. The class token comes first."""
        mean, deviation = image.new_tensor([_MEAN, _DEVIATION])[..., None, None]
        standard = ((image - mean) / deviation).to(self.cls_token.dtype, memory_format=torch.channels_last)
        patches = self.patch_embed["proj"](standard)[0]
        tokens = torch.cat([self.cls_token[0], patches.flatten(1).T])
        tokens = tokens + positions_on(self.pos_embed, *patches.shape[1:])[0]
        for block in self.blocks:
            tokens = block(tokens)
            yield tokens


def positions_on(positions: Tensor, rows: int, columns: int) -> Tensor:
    """From a square grid's (1, token, feature) to another grid's."""
    side = round((positions.shape[1] - 1) ** 0.5)
    if (rows, columns) == (side, side):
        return positions
    square = positions[:, 1:].float().unflatten(1, (side, side)).permute(0, 3, 1, 2)
    resized = functional.interpolate(square, (rows, columns), mode="bicubic", antialias=True)
    return torch.cat([positions[:, :1], resized.flatten(2).mT.to(positions.dtype)], dim=1)
