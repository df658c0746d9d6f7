"""Where training gets its features: from disk while the backbone is frozen, and from the backbone otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from pellucid.core.cases import Case
from pellucid.evidence.concepts.photos.extractor import Extractor, depths_of, pooled_features
from pellucid.evidence.observing import observe_all
from pellucid.evidence.subject import Subject
from pellucid.networks.backbone import as_input
from pellucid.networks.devices import resolve_device
from pellucid.networks.views import ALL_VIEWS, viewed
from pellucid.runtime.disk_array import DiskArray
from pellucid.runtime.runner import Runner


class Feed(Protocol):
    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]: ...


class FrozenFeatures:
    """Every view of every case, computed once."""

    def __init__(self, extractor: Extractor, cases: Sequence[Case], runner: Runner, cached: bool = True) -> None:
        self._device = resolve_device(runner.device)
        self._depths = [DiskArray(runner.work_folder) for _ in extractor.channels]
        lesions, vectors = [], []
        for measured in observe_all(
            extractor.observer(ALL_VIEWS), cases, runner if cached else replace(runner, cache=None)
        ):
            for kept, depth in zip(self._depths, depths_of(measured), strict=True):
                kept.extend(depth)
            lesions.append(measured.arrays["lesion"])
            vectors.append(pooled_features(measured, extractor.design.views))
        self.lesions, self.vectors = np.stack(lesions), np.stack(vectors)
        self.cells = int(np.prod(self._depths[0].blank.shape[1:3]))

    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]:
        taken = (kept.take(rows * ALL_VIEWS + views) for kept in self._depths)
        return [torch.from_numpy(depth).to(self._device).float() for depth in taken]


class Squares:
    """The framed images, for a backbone that is being trained."""

    def __init__(self, extractor: Extractor, cases: Sequence[Case], runner: Runner) -> None:
        self._extractor = extractor.move(runner.device)
        self._squares = DiskArray(runner.work_folder)
        for case in runner.track(cases, "Framing images", len(cases)):
            self._squares.extend(extractor.frame(Subject(case, device=runner.device)).square[None])

    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]:
        images = as_input(self._squares.take(rows), self._extractor.device)
        return list(self._extractor(torch.stack([viewed(*pair) for pair in zip(images, views.tolist(), strict=True)])))
