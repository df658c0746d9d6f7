"""A small 3D U-Net, which is told where its cube's middle is."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from pellucid.reading.points import CUBE


def _convolution(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    size = 2 + stride
    convolution = nn.Conv3d(inputs, outputs, size, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True))


class NoduleNetwork(nn.Module):
    """Gives each cell's logit of being the nodule at the middle, and the logit of there being one."""

    nearness: Tensor

    def __init__(self, widths: tuple[int, ...] = (32, 48, 64)) -> None:
        super().__init__()
        offsets = torch.stack(torch.meshgrid(*(torch.linspace(-1, 1, side) for side in CUBE), indexing="ij"))
        self.register_buffer("nearness", 3 * torch.exp(-3 * offsets.norm(dim=0))[None, None])
        self.down = nn.ModuleList([nn.Sequential(_convolution(2, widths[0], 2), _convolution(widths[0], widths[0]))])
        self.narrow = nn.ModuleList()
        self.up = nn.ModuleList()
        for fine, coarse in pairwise(widths):
            self.down.append(nn.Sequential(_convolution(fine, coarse, 2), _convolution(coarse, coarse)))
            self.narrow.append(nn.Conv3d(coarse, fine, 1))
            self.up.append(_convolution(fine, fine))
        self.cells = nn.ConvTranspose3d(widths[0], 1, 2, 2)
        self.nodule = nn.Linear(widths[-1] + widths[-2], 1)

    def forward(self, cubes: Tensor) -> tuple[Tensor, Tensor]:
        levels = [torch.cat([(cubes - 0.4) * 4, self.nearness.expand_as(cubes)], 1)]
        for block in self.down:
            levels.append(block(levels[-1]))
        rising = [levels.pop()]
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            rising.append(up(levels.pop() + interpolate(narrow(rising[-1]), scale_factor=2.0)))
        middles = [rising[0][..., 1:3, 1:3], rising[1][..., 1:3, 3:5, 3:5]]
        return self.cells(rising[-1]), self.nodule(torch.cat([part.mean((2, 3, 4)) for part in middles], 1))
