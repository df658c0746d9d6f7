"""What turns an image into concepts. Each folder beside this file is one such reader."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import UsageError
from pellucid.core.places import Picture, Place
from pellucid.core.regions import LESION
from pellucid.core.variables import Variable
from pellucid.evidence.source import NO_ONNX, Audit, Layer, Reading
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold
from pellucid.writing.container import Stored


class Reader(ABC):
    """Fitted. Its outputs are one for each concept, or for each of a concept's levels."""

    name: ClassVar[str]  # in model files
    head_sizes: ClassVar[tuple[int, ...] | None] = (10,)  # each concept is read weakly, so the head takes them all
    reads_photographs: ClassVar[bool] = True

    @property
    @abstractmethod
    def extractor(self) -> Extractor: ...

    @property
    @abstractmethod
    def account(self) -> str:
        """The end of a sentence that starts "The concepts were"."""

    @abstractmethod
    def read(self, case: Case, features: Features, concepts: Sequence[Variable]) -> Reading: ...

    @abstractmethod
    def all_features(self, features: Features) -> np.ndarray:
        """All that it sees of a case, which shows a cue even where no concept uses it."""

    @abstractmethod
    def locate(self, subject: Subject, features: Features, outputs: Mapping[str, int]) -> Mapping[str, Place]:
        """For each of these concepts, the place of that output."""

    @abstractmethod
    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture: ...

    @abstractmethod
    def audits(self, concepts: Sequence[Variable]) -> Sequence[Audit]: ...

    @abstractmethod
    def stored(self) -> Stored: ...

    def appearance(self, features: Features) -> np.ndarray:
        """What tells an unfamiliar case."""
        return self.all_features(features)

    @property
    def follows_outline(self) -> bool:
        return False

    @property
    def reads_regions(self) -> bool:
        return self.follows_outline

    @property
    def history(self) -> Sequence[Mapping[str, Any]]:
        return ()

    def to_onnx(self, concepts: Sequence[Variable], layer: Layer, rule: DecisionRule) -> bytes:
        raise UsageError(NO_ONNX)

    def onnx_input(self, subject: Subject) -> np.ndarray:
        raise UsageError(NO_ONNX)


@dataclass(frozen=True, eq=False)
class FittedReader:
    reader: Reader
    shares: np.ndarray  # (held-out case, output), from 0 to 1
    appearances: np.ndarray | None  # of every case; None where the reader tells unfamiliar ones itself
    unbounded: np.ndarray | None = None  # what the head reads in place of the shares, as in the concept paper
    layer: Layer | None = None


class ReaderTraining(ABC):
    """One reader's training on one cohort. `ConceptLearner` runs it through its `folds`."""

    folds: list[Fold]
    region: str = LESION

    @abstractmethod
    def held_out(self, fold: int, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """The raw outputs for the `test` rows, by case, of a reader that was fitted to the `train` rows alone."""

    @abstractmethod
    def finish(self, rows: np.ndarray, outputs: np.ndarray) -> FittedReader:
        """The final reader, given the held-out outputs of these rows."""


class ReaderSettings(ABC):
    """A reader before it is trained."""

    options: ClassVar[tuple[str, ...]]  # the training options that are for it

    @property
    def extractor(self) -> Extractor | None:
        """What may be computed ahead of training."""
        return None

    @property
    def follows_outline(self) -> bool:
        return False

    @abstractmethod
    def start(
        self, cohort: Cohort, concepts: Sequence[Variable], folds: list[Fold], runner: Runner
    ) -> ReaderTraining: ...
