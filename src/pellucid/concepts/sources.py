"""Where training gets its features: from disk while the backbone is frozen, and from the backbone otherwise."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from pellucid.concepts.backbone import as_input
from pellucid.concepts.devices import resolve_device
from pellucid.concepts.seeing import Eyes, depths_of, pooled_features
from pellucid.concepts.views import ALL_VIEWS, viewed
from pellucid.core.cases import Case
from pellucid.core.runner import Runner, all_usable
from pellucid.storage.spill import Spill


class Source(Protocol):
    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]: ...


def work_folder(runner: Runner) -> Path | None:
    return runner.cache.work_folder if runner.cache else None


class FrozenFeatures:
    """Every view of every case, computed once."""

    def __init__(self, eyes: Eyes, cases: Sequence[Case], runner: Runner, cached: bool = True) -> None:
        self._device = resolve_device(runner.device)
        self._depths = [Spill(work_folder(runner)) for _ in eyes.channels]
        lesions, vectors = [], []
        for measured in all_usable(eyes.measure(cases, ALL_VIEWS, runner if cached else replace(runner, cache=None))):
            for spill, depth in zip(self._depths, depths_of(measured), strict=True):
                spill.extend(depth)
            lesions.append(measured.arrays["lesion"])
            vectors.append(pooled_features(measured, eyes.design.views))
        self.lesions, self.vectors = np.stack(lesions), np.stack(vectors)
        self.cells = int(np.prod(self._depths[0].blank.shape[1:3]))

    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]:
        taken = (spill.take(rows * ALL_VIEWS + views) for spill in self._depths)
        return [torch.from_numpy(depth).to(self._device).float() for depth in taken]


class Squares:
    """The framed images, for a backbone that is being trained."""

    def __init__(self, eyes: Eyes, cases: Sequence[Case], runner: Runner) -> None:
        self._eyes = eyes.move(runner.device)
        self._squares = Spill(work_folder(runner))
        for case in runner.track(cases, "Framing images", len(cases)):
            self._squares.extend(eyes.frame(case).square[None])

    def features(self, rows: np.ndarray, views: np.ndarray) -> list[Tensor]:
        images = as_input(self._squares.take(rows), self._eyes.device)
        return list(self._eyes(torch.stack([viewed(*pair) for pair in zip(images, views.tolist(), strict=True)])))
