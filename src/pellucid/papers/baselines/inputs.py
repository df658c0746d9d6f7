"""What the network baselines read: bytes as (slice, row, column, channel), a photograph being one slice."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from pellucid.core.cases import Case
from pellucid.evidence.concepts.network.framing import frame_subject
from pellucid.evidence.concepts.network.settings import Design, Masking
from pellucid.networks.segmentation.segmenter import Segmenter, load_segmenter
from pellucid.networks.tensors import digest_of
from pellucid.papers.baselines.handcrafted import grey_stack
from pellucid.reading.subject import Subject
from pellucid.settings.parsers import Size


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
        return load_segmenter(self.segmenter) if needed and self.segmenter else None

    def load(self, case: Case) -> np.ndarray:
        return frame_subject(Subject(case), self.design, self._segmenter).square[None]

    def cache_name(self) -> str:
        return f"{self.design.masking} {self.design.follow_lesion} {self._segmenter and digest_of(self._segmenter)}"
