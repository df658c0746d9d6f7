"""Where training gets its features: from disk while the backbone is frozen, and from the backbone otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from pellucid.core.cases import Case
from pellucid.evidence.concepts.network.trunk import Trunk, depths_of, pooled_features
from pellucid.networks.devices import resolve_device
from pellucid.networks.tensors import as_input
from pellucid.networks.views import ALL_VIEWS, viewed
from pellucid.reading.subject import Subject
from pellucid.runtime.disk_array import DiskArray
from pellucid.runtime.extraction import extract_all
from pellucid.runtime.runner import Runner


class Feed(Protocol):
    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]: ...


class FrozenFeatures:
    """Every view of every case, computed once."""

    def __init__(self, trunk: Trunk, cases: Sequence[Case], runner: Runner, cached: bool = True) -> None:
        self._device = resolve_device(runner.device)
        self._depths = [DiskArray(runner.work_folder) for _ in trunk.channels]
        lesions = []
        vectors = []
        for measured in extract_all(
            trunk.extractor(ALL_VIEWS), cases, runner if cached else replace(runner, cache=None)
        ):
            for kept, depth in zip(self._depths, depths_of(measured), strict=True):
                kept.extend(depth)
            lesions.append(measured.arrays["lesion"])
            vectors.append(pooled_features(measured, trunk.design.views))
        self.lesions = np.stack(lesions)
        self.vectors = np.stack(vectors)
        self.cells = int(np.prod(self._depths[0].blank.shape[1:3]))

    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]:
        taken = (kept.take(rows * ALL_VIEWS + views) for kept in self._depths)
        return [torch.from_numpy(depth).to(self._device).float() for depth in taken]


class Squares:
    """The framed images, for a backbone that is being trained."""

    def __init__(self, trunk: Trunk, cases: Sequence[Case], runner: Runner) -> None:
        self._trunk = trunk.move(runner.device)
        self._squares = DiskArray(runner.work_folder)
        for case in runner.track(cases, "Framing images", len(cases)):
            self._squares.extend(trunk.frame(Subject(case, device=runner.device)).square[None])

    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]:
        images = as_input(self._squares.take(rows), self._trunk.device)
        return list(self._trunk(torch.stack([viewed(*pair) for pair in zip(images, views.tolist(), strict=True)])))
