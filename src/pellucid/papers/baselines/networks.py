"""ImageNet networks as black boxes: on slices as they are, or inflated to three dimensions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pellucid.core.cases import Case, Failure
from pellucid.networks.backbone import Normalise, create_network
from pellucid.networks.devices import device_type, resolve_device
from pellucid.papers.baselines.inputs import Input
from pellucid.papers.baselines.vectors import values_of
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner

_INCEPTION_SMALLEST_SIDE = 75


class _Inflated(nn.Module):
    """A 2D convolution repeated through the depth, so that a stack of equal slices starts as one slice would."""

    def __init__(self, flat: nn.Conv2d) -> None:
        super().__init__()
        depth = min(flat.kernel_size)
        self.weight = nn.Parameter(flat.weight.detach()[:, :, None].repeat(1, 1, depth, 1, 1) / depth)
        self.bias = flat.bias
        self.groups = flat.groups
        self.stride = (1, *flat.stride)
        self.padding = (0, *map(int, flat.padding))
        self.margin = depth // 2
        self.scans = 1

    def forward(self, slices: Tensor) -> Tensor:
        scans = slices.unflatten(0, (self.scans, -1)).transpose(1, 2)
        scans = functional.pad(scans, (0, 0, 0, 0, self.margin, self.margin), mode="replicate")
        scans = functional.conv3d(scans, self.weight, self.bias, self.stride, self.padding, groups=self.groups)
        return scans.transpose(1, 2).flatten(0, 1)


class Encoder(nn.Module):
    """Bytes as (case, slice, row, column, channel) to features as (case, slice, feature).

    Slices travel as a batch, so pooling and normalisation stay as they are. Inflation replaces the
    convolutions, and halves the depth wherever a stage halves the rows.
    """

    def __init__(self, backbone: str, inflated: bool) -> None:
        super().__init__()
        self.network = create_network(backbone, True, num_classes=0)
        self.normalise = Normalise(self.network)
        self._smallest = _INCEPTION_SMALLEST_SIDE if backbone.startswith("inception") else 32
        self._scans = 1
        if inflated:
            for name, module in list(self.network.named_modules()):
                if isinstance(module, nn.Conv2d) and min(module.kernel_size) > 1:
                    self.network.set_submodule(name, _Inflated(module))
            for stage in self.network.children():
                stage.register_forward_hook(self._halve_depth)
        self.eval()

    def _halve_depth(self, stage: nn.Module, given: tuple[Tensor, ...], output: Tensor) -> Tensor:
        if output.ndim != 4 or output.shape[-1] > 0.6 * given[0].shape[-1] or len(output) < 2 * self._scans:
            return output
        scans = output.unflatten(0, (self._scans, -1)).transpose(1, 2)
        return functional.max_pool3d(scans, (2, 1, 1), ceil_mode=True).transpose(1, 2).flatten(0, 1)

    def forward(self, stacks: Tensor) -> Tensor:
        self._scans = len(stacks)
        for module in self.modules():
            if isinstance(module, _Inflated):
                module.scans = len(stacks)
        images = stacks.flatten(0, 1).permute(0, 3, 1, 2).expand(-1, 3, -1, -1) / 255
        if min(images.shape[2:]) < self._smallest:
            images = functional.interpolate(
                images, [max(side, self._smallest) for side in images.shape[2:]], mode="bilinear"
            )
        features: Tensor = self.network(self.normalise(images))
        return features.unflatten(0, (len(stacks), -1))


@torch.no_grad()
def encode(encoder: Encoder, source: Input, device: str, case: Case) -> np.ndarray:
    """(slice, feature)."""
    where = resolve_device(device)
    return np.asarray(encoder.to(where)(torch.tensor(source.load(case)[None], device=where))[0].cpu().numpy())


@dataclass(frozen=True)
class FrozenNetwork:
    """Features of a network that is never trained."""

    backbone: str
    source: Input
    inflated: bool = False

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.backbone, self.inflated)

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        work = partial(_measure, self.encoder, self.source)
        name = f"frozen {self.backbone} {self.inflated} {self.source.cache_name()} {device_type(runner.device)}"
        return values_of(extract_each(Extractor(name, work), cases, runner.in_turn(), f"Running {self.backbone}"))


def _measure(encoder: Encoder, source: Input, subject: Subject) -> Features:
    return Features({"values": encode(encoder, source, subject.device, subject.case).astype(np.float16)})


@dataclass(frozen=True, eq=False)
class TunedNetwork:
    """A trained network's pooled features."""

    encoder: Encoder
    source: Input

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        results = runner.in_turn().map_cases(
            partial(encode, self.encoder, self.source, runner.device), cases, "Running the network"
        )
        return (result if isinstance(result, Failure) else result.mean(axis=0) for result in results)
