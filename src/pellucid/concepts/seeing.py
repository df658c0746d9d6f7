"""The frozen part of a model: from a case to backbone features, once for each image and view."""

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from pellucid.concepts.backbone import Backbone, as_input, digest_of
from pellucid.concepts.devices import resolve_device
from pellucid.concepts.framing import Framed, frame_case
from pellucid.concepts.segmentation.segmenter import Segmenter
from pellucid.concepts.settings import Design
from pellucid.concepts.views import all_views
from pellucid.core.cases import Case, Failure
from pellucid.core.runner import Measurement, Runner
from pellucid.reading.images import read_photo
from pellucid.reading.masks import read_mask

_LESION_SIDE = 56


class Eyes(nn.Module):
    def __init__(self, design: Design, segmenter: Segmenter | None, pretrained: bool) -> None:
        super().__init__()
        self.design = design
        self.segmenter = segmenter
        backbones = [Backbone(name, design.strides, pretrained) for name in design.backbones]
        self.backbones = nn.ModuleList(backbones)
        self.channels = [count for backbone in backbones for count in backbone.channels]
        self.eval()
        self.rename()

    def rename(self) -> None:
        """Call once the weights have changed: the cache knows features by this name."""
        self._name = f"{digest_of(self)} {self.design.strides} {self.design.masking} {self.design.follow_lesion}"

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def move(self, device: str) -> "Eyes":
        wanted = resolve_device(device)
        return self if self.device == wanted else self.to(wanted)

    def forward(self, images: Tensor) -> list[Tensor]:
        return [depth for backbone in self.backbones for depth in backbone(images)]

    def frame(self, case: Case) -> Framed:
        return frame_case(case, self.design, self.segmenter)

    @torch.no_grad()
    def see(self, framed: Framed, views: int) -> Measurement:
        """Features in half precision, so that a fresh case and a cached one are decided alike."""
        depths = self(all_views(as_input(framed.square[None], self.device)[0], views))
        arrays = {f"depth{at}": depth.half().contiguous().cpu().numpy() for at, depth in enumerate(depths)}
        return Measurement(arrays, framed.notes)

    def measure(self, cases: Sequence[Case], views: int, runner: Runner) -> Iterator[Measurement | Failure]:
        """`lesion` in each measurement is coherence's target: the case's own mask, or else the segmenter's."""
        work = partial(self._measure, views=views, device=runner.device)
        return runner.in_turn().measure(work, cases, self._cache_name(views), "Reading images")

    def measure_framed(self, case: Case, framed: Framed, runner: Runner) -> Measurement:
        """As `measure`, for a decision on one case whose frame the caller has made already."""
        work = partial(self._measure, views=self.design.views, device=runner.device, framed=framed)
        return runner.cache.fetch(case, self._cache_name(self.design.views), work) if runner.cache else work(case)

    def _cache_name(self, views: int) -> str:
        return f"concepts {self._name} {views}"

    def _measure(self, case: Case, views: int, device: str, framed: Framed | None = None) -> Measurement:
        self.move(device)
        framed = framed or self.frame(case)
        seen = self.see(framed, views)
        lesion = read_mask(case.mask, read_photo(case)).inside if case.mask else framed.lesion
        square = framed.in_square(np.ones((1, 1), bool) if lesion is None else lesion)
        small = cv2.resize(square, (_LESION_SIDE, _LESION_SIDE), interpolation=cv2.INTER_AREA) / 255
        return Measurement({**seen.arrays, "lesion": small.astype(np.float16)}, seen.notes)


def depths_of(measured: Measurement) -> list[np.ndarray]:
    """Each as (view, row, column, channel)."""
    return [measured.arrays[f"depth{at}"] for at in range(sum(name.startswith("depth") for name in measured.arrays))]


def pooled_features(measured: Measurement, views: int) -> np.ndarray:
    """One vector for the whole image."""
    return torch.cat([torch.tensor(depth[:views]).float().mean((0, 1, 2)) for depth in depths_of(measured)]).numpy()
