"""What every source of evidence offers. Nothing outside a source asks which kind it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.codes import Codes
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.places import Picture, Place
from pellucid.core.results import Finding
from pellucid.core.variables import Variable
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold
from pellucid.validation.roster import Roster
from pellucid.writing.container import Stored


@dataclass(frozen=True, eq=False)
class Reading:
    """One case as a source reads it."""

    values: np.ndarray  # the variables' columns, in order; NaN is a blank
    probabilities: Mapping[str, float] = field(default_factory=dict)  # of yes/no concepts whose value is not that
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # why the case is unlike those that it was fitted to
    doubts_if_used: Mapping[str, str] = field(default_factory=dict)  # by variable, should the head read that one


@dataclass(frozen=True, eq=False)
class Layer:
    """Class scores as `(values - centres) @ weights + bias`."""

    weights: np.ndarray
    bias: np.ndarray
    centres: np.ndarray | float = 0.0


@dataclass(frozen=True, eq=False)
class AuditInput:
    """What an audit may use."""

    cohort: Cohort
    explanations: Sequence[Explanation]
    sample: Sequence[Case]  # for tests that change images
    decide: Callable[[Subject], Explanation]  # by the whole model, for a changed image
    seed: int
    runner: Runner

    @property
    def sample_explanations(self) -> list[Explanation]:
        by_case = dict(zip(map(id, self.cohort.cases), self.explanations, strict=True))
        return [by_case[id(case)] for case in self.sample]


@dataclass(frozen=True)
class Audit:
    """Sources that name the same audit share one run of it."""

    name: str
    run: Callable[[AuditInput], Iterable[Finding]] = field(compare=False)
    measures_accuracy: bool = field(default=False, compare=False)  # so training cases would flatter it


class Source(ABC):
    """Fitted. Only the abstract members are needed; the rest say "none" until they are overridden."""

    @property
    @abstractmethod
    def variables(self) -> tuple[Variable, ...]: ...

    @property
    @abstractmethod
    def extractor(self) -> Extractor | None:
        """None for a source that opens no file."""

    @abstractmethod
    def read(self, case: Case, features: Features) -> Reading:
        """Raises InputError for a case that it cannot read rightly."""

    @abstractmethod
    def stored(self) -> Stored:
        """Under the name of its kind, whose `restore` rebuilds it."""

    def locate(self, subject: Subject, features: Features, names: Sequence[str]) -> Mapping[str, Place]:
        """The places of these variables of its own, which come weightiest first."""
        return {}

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture | None:
        """The image on which these places, of any source, can be seen."""
        return None

    def audits(self) -> Sequence[Audit]:
        return ()

    @property
    def account(self) -> str:
        """For a paper's methods: how its values come about."""
        return f"The model could read {', '.join(variable.title for variable in self.variables)}."

    @property
    def reads_photographs(self) -> bool:
        return False

    @property
    def reads_regions(self) -> bool:
        """Whether a lesion's mask, where one is given, says what it reads."""
        return self.follows_outline

    @property
    def is_measured(self) -> bool:
        """Whether its values mean the same in any image, so that two images' can be subtracted."""
        return False

    @property
    def head_sizes(self) -> tuple[int, ...] | None:
        """The counts of variables for the head to try, where its variables are each too weak for the usual ones."""
        return None

    @property
    def follows_outline(self) -> bool:
        """Whether its values depend on just where someone drew a lesion's border."""
        return False

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return ()

    @property
    def codes(self) -> Codes:
        """What the user said of doubtful values in its `sheet_columns`."""
        return Codes()

    @property
    def history(self) -> Sequence[Mapping[str, Any]]:
        """Its losses while it was trained, by stage and epoch."""
        return ()

    def with_novelty(self, features: Sequence[Features], folds: list[Fold]) -> Source:
        """For a model that borrows it: with these cases as the familiar ones, where its own were only a sample."""
        return self

    def to_onnx(self, layer: Layer, rule: DecisionRule) -> bytes:
        """This source under a linear head."""
        raise UsageError(NO_ONNX)

    def onnx_input(self, subject: Subject) -> np.ndarray:
        raise UsageError(NO_ONNX)


NO_ONNX = (
    "Only a model of photographs that tells classes by concepts alone, with timm backbones and a linear head, "
    "has an ONNX form: train with --backbone convnext_tiny.fb_in22k, say. "
    "'pellucid describe' shows any model whole."
)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A source, with values that the head can learn from: each read by a source that was not fitted to its case."""

    source: Source
    values: np.ndarray  # (case, column)
    rows: np.ndarray | None = None  # of the cohort, where only some were held out
    layer: Layer | None = None  # trained along with the source, to stand as the head's weights
    finished: Callable[[], Source] | None = None  # where some of the work waits until the source has joined the model
    read_whole: bool = False  # as published: the head reads every variable, with any sign
    # (case, class), each fold's by a head of that fold alone. For a source that finds something in any labels.
    own_scores: np.ndarray | None = None


class SourceLearner(ABC):
    """A source with its settings, before it is fitted."""

    options: tuple[str, ...] = ()  # the training options that are for it
    in_reserve: bool = False  # joins only where the model is clearly better for it
    rosters: tuple[Roster, ...] = ()  # of the cases that its ready-made parts were trained on
    reads_images: bool = True

    @property
    def follows_outline(self) -> bool:
        """Whether its source will, where every case has a mask."""
        return False

    @property
    def extractor(self) -> Extractor | None:
        """What may be computed ahead of `fit`, along with the other sources' share of each case."""
        return None

    @abstractmethod
    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted | None:
        """None where the images turn out to hold nothing for it, and it was not asked for by name."""
