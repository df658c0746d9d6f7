"""What larger backbones see in each photograph, computed once and reduced to its main directions."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from pellucid.networks.backbone import SIDE, Backbone
from pellucid.networks.tensors import as_input
from training.dermoscopy.photographs import Photograph, square_view, warped

TEACHERS = ("convnext_tiny.fb_in22k", "tf_efficientnetv2_s.in21k")
CELLS = SIDE // 16
DIRECTIONS = 256
_BATCH = 4


@torch.no_grad()
def teacher_maps(photographs: Sequence[Photograph], teachers: Sequence[str]) -> np.ndarray:
    """(photograph, direction, row, column), over the square that holds each lesion."""
    backbones = [Backbone(name, (16, 32), pretrained=True) for name in teachers]
    batches = []
    for start in range(0, len(photographs), _BATCH):
        batch = photographs[start : start + _BATCH]
        squares = np.stack([warped(one.pixels, square_view(one.centre, one.side, SIDE), SIDE) for one in batch])
        images = as_input(squares, torch.device("cpu"))
        depths = [depth.permute(0, 3, 1, 2) for backbone in backbones for depth in backbone(images)]
        maps = torch.cat([functional.interpolate(depth, CELLS, mode="bilinear") for depth in depths], 1)
        batches.append(maps.half())
    # Directions that tell photographs apart, more than places within one: the latter depend on how it is turned.
    regions = torch.cat([functional.adaptive_avg_pool2d(maps.float(), 2) for maps in batches])
    rows = regions.permute(0, 2, 3, 1).flatten(0, 2)
    centre = rows.mean(0)
    spread = rows.std(0) + 1e-6
    variances, directions = torch.linalg.eigh(torch.cov(((rows - centre) / spread).T))
    variances = variances[-DIRECTIONS:].clamp(min=1e-6)
    directions = directions[:, -DIRECTIONS:]
    # Half whitened, so that the first few directions do not drown the rest.
    projection = directions / spread[:, None] / variances**0.25
    projection /= torch.cat([(maps[0].flatten(1).T.float() - centre) @ projection for maps in batches]).std()
    reduced = [((maps.permute(0, 2, 3, 1).float() - centre) @ projection).half() for maps in batches]
    return torch.cat(reduced).permute(0, 3, 1, 2).numpy()
