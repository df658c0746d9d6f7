"""What the network baselines read: bytes as (slice, row, column, channel), a photograph being one slice."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from pellucid.baselines.handcrafted import grey_stack
from pellucid.concepts.backbone import digest_of
from pellucid.concepts.framing import frame_case
from pellucid.concepts.segmentation.segmenter import Segmenter, load_segmenter
from pellucid.concepts.settings import Design, Masking
from pellucid.contours.paper.features import Size
from pellucid.core.cases import Case


class Input(Protocol):
    def load(self, case: Case) -> np.ndarray: ...

    def cache_name(self) -> str: ...


@dataclass(frozen=True)
class ScanInput:
    size: Size

    def load(self, case: Case) -> np.ndarray:
        return grey_stack(case, self.size)[..., None]

    def cache_name(self) -> str:
        return repr(self)


@dataclass(frozen=True)
class PhotoInput:
    """Framed and masked as for the concept model that it is compared with."""

    design: Design
    segmenter: Path | None = None

    @cached_property
    def _segmenter(self) -> Segmenter | None:
        needed = self.design.masking is Masking.SEGMENTER or (
            self.design.follow_lesion and self.design.masking is Masking.NONE
        )
        return load_segmenter(self.segmenter) if needed else None

    def load(self, case: Case) -> np.ndarray:
        return frame_case(case, self.design, self._segmenter).square[None]

    def cache_name(self) -> str:
        return f"{self.design.masking} {self.design.follow_lesion} {self._segmenter and digest_of(self._segmenter)}"
