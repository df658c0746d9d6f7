"""The trained part of a reader: the concept encoder, and pooling."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pellucid.networks.views import unviewed

_FAINTEST = 1e-4


class Response(NamedTuple):
    maps: Tensor  # (image, concept, row, column), never negative
    pooled: Tensor
    concept_logits: Tensor
    values: Tensor  # all that a head reads


class ConceptNetwork(nn.Module):
    centre: Tensor
    spread: Tensor

    def __init__(self, channels: Sequence[int], concepts: int, bounded: bool) -> None:
        super().__init__()
        self.channels = list(channels)
        self.bounded = bounded
        self.register_buffer("centre", torch.zeros(sum(channels)))
        self.register_buffer("spread", torch.ones(sum(channels)))
        # A 1x1 convolution over all depths' channels, applied to each depth at its own resolution.
        self.encoder = nn.Linear(sum(channels), concepts)
        # A pooled map is never negative, so its plain sigmoid could never say "absent".
        self.scale = nn.Parameter(torch.full((concepts,), 1.0 if bounded else 4.0))
        self.offset = nn.Parameter(torch.full((concepts,), 1.0 if bounded else -2.0))

    def maps(self, depths: Sequence[Tensor]) -> Tensor:
        filters = self.encoder.weight / self.spread
        total = (self.encoder.bias - filters @ self.centre)[:, None, None]
        for depth, part in zip(depths, filters.split(self.channels, dim=1), strict=True):
            response = functional.linear(depth.float(), part).permute(0, 3, 1, 2)
            if depth.shape[1:3] != depths[0].shape[1:3]:
                response = functional.interpolate(response, depths[0].shape[1:3], mode="bilinear")
            total = total + response
        return functional.softplus(total) if self.bounded else functional.relu(total)

    def pool(self, maps: Tensor) -> Tensor:
        """On a log scale, a small bright structure counts as much as a wide faint one, and darkness as absence."""
        return (maps.mean((2, 3)) + _FAINTEST).log() if self.bounded else maps.mean((2, 3))

    def read(self, maps: Tensor, pooled: Tensor) -> Response:
        logits = self.scale * pooled + self.offset
        values = logits.sigmoid() if self.bounded else pooled
        return Response(maps, pooled, logits, values)

    def forward(self, depths: Sequence[Tensor], dropout: float = 0.0) -> Response:
        maps = self.maps(depths)
        return self.read(maps, self.pool(functional.dropout(maps, dropout)))

    def read_views(self, depths: Sequence[Tensor]) -> Response:
        """One image from its views, in the order of `views.viewed`, as a batch of one."""
        maps = self.maps(depths)
        upright = torch.stack([unviewed(maps[view], view) for view in range(maps.shape[0])])
        return self.read(upright.mean(0, keepdim=True), self.pool(maps).mean(0, keepdim=True))
