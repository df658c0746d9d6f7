"""A U-Net that is small enough to train on one core."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn.functional import interpolate, pixel_shuffle


def _convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    padding = (size - stride + 1) // 2
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class LungNetwork(nn.Module):
    """Gives the lung's logit; at half size those of left, gas, disease and pleural space; and the way to the back."""

    def __init__(self, widths: tuple[int, ...] = (16, 32, 48, 72, 96)) -> None:
        super().__init__()
        self.down = nn.ModuleList([_convolution(1, widths[0], 2, 4)])
        self.narrow = nn.ModuleList()
        self.up = nn.ModuleList()
        for fine, coarse in pairwise(widths):
            self.down.append(nn.Sequential(_convolution(fine, coarse, 2), _convolution(coarse, coarse)))
            self.narrow.append(nn.Conv2d(coarse, fine, 1))
            self.up.append(_convolution(fine, fine))
        self.down[-1].append(_convolution(widths[-1], widths[-1]))
        self.lung = nn.Conv2d(widths[0], 4, 1)
        self.others = nn.Conv2d(widths[0], 4, 1)
        self.back = nn.Conv2d(widths[3], 2, 1)

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        levels = [(image - 0.5) * 4]
        for block in self.down:
            levels.append(block(levels[-1]))
        rising = [levels.pop()]
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            rising.append(up(levels.pop() + interpolate(narrow(rising[-1]), scale_factor=2.0)))
        return pixel_shuffle(self.lung(rising[-1]), 2), self.others(rising[-1]), self.back(rising[1])
