"""The frozen part of a reader: from a case to backbone features, once for each image and view."""

from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from pellucid.evidence.concepts.network.framing import Framed, frame_subject
from pellucid.evidence.concepts.network.network import ConceptNetwork, Response
from pellucid.evidence.concepts.network.settings import Design
from pellucid.networks.backbone import Backbone
from pellucid.networks.devices import device_type, resolve_device
from pellucid.networks.segmentation.segmenter import Segmenter
from pellucid.networks.tensors import as_input, digest_of
from pellucid.networks.views import all_views
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features

_LESION_SIDE = 56


class Trunk(nn.Module):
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

    def move(self, device: str) -> Trunk:
        wanted = resolve_device(device)
        return self if self.device == wanted else self.to(wanted)

    def forward(self, images: Tensor) -> list[Tensor]:
        return [depth for backbone in self.backbones for depth in backbone(images)]

    def frame(self, subject: Subject) -> Framed:
        return subject.once(frame_subject, self.design, self.move(subject.device).segmenter)

    def extractor(self, views: int) -> Extractor:
        return Extractor(
            f"concepts {self._name} {views}", partial(self._extract, views), device_type, takes_every_core=True
        )

    @torch.no_grad()
    def see(self, framed: Framed, views: int) -> Features:
        """Features in half precision, so that a fresh case and a cached one are decided alike."""
        depths = self(all_views(as_input(framed.square[None], self.device)[0], views))
        arrays = {f"depth{at}": depth.half().contiguous().cpu().numpy() for at, depth in enumerate(depths)}
        return Features(arrays, framed.notes)

    def _extract(self, views: int, subject: Subject) -> Features:
        """`lesion` is coherence's target: the case's own mask, or else the segmenter's."""
        framed = self.frame(subject)
        seen = self.see(framed, views)
        lesion = framed.lesion if subject.photo_mask is None else subject.photo_mask
        square = framed.in_square(np.ones((1, 1), bool) if lesion is None else lesion)
        small = cv2.resize(square, (_LESION_SIDE, _LESION_SIDE), interpolation=cv2.INTER_AREA) / 255
        return Features({**seen.arrays, "lesion": small.astype(np.float16)}, seen.notes)


def depths_of(measured: Features) -> list[np.ndarray]:
    """Each as (view, row, column, channel)."""
    return [measured.arrays[f"depth{at}"] for at in range(sum(name.startswith("depth") for name in measured.arrays))]


def pooled_features(measured: Features, views: int) -> np.ndarray:
    """One vector for the whole image."""
    return torch.cat([torch.tensor(depth[:views]).float().mean((0, 1, 2)) for depth in depths_of(measured)]).numpy()


@torch.no_grad()
def respond(network: ConceptNetwork, features: Features) -> Response:
    return network.read_views([torch.tensor(depth) for depth in depths_of(features)])
