"""The kinds of evidence, by the names that --evidence and model files use."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import OTHER
from pellucid.core.cases import Cohort
from pellucid.evidence.source import Source, SourceLearner
from pellucid.settings.training import Training
from pellucid.validation.roster import Roster
from pellucid.writing.container import Stored

Response = Callable[[Cohort], np.ndarray | None]
"""A standard score for each case, where the outcome is not one of classes."""


@dataclass(frozen=True, eq=False)
class PretrainedReader:
    """The model that --concepts-from names, or the anatomy's own."""

    anatomy: Anatomy
    sources: tuple[Source, ...]
    rosters: tuple[Roster, ...]
    overruled: bool = False  # the cohort's concept labels are readers' corrections of this model
    by_default: bool = False  # nobody asked for it, so it gives way where it does not suit the cases


@dataclass(frozen=True, eq=False)
class Request:
    """What a kind is told, so that it can say how it would learn."""

    settings: Training
    cohort: Cohort
    anatomy: Anatomy
    pictures: bool  # each case is one picture, which a network for photographs can read
    pretrained: PretrainedReader | None = None
    by_name: bool = False  # the user asked for this kind, so it must serve or say why it cannot
    revised: Source | None = None  # as a reader has changed it, to stand in the new model
    response: Response | None = None

    @property
    def is_plain(self) -> bool:
        """Whether no option asks for a network of its own, or for a paper's method."""
        asked = self.settings
        for_paper = (asked.backbone, asked.masking, asked.epochs, asked.losses, asked.word_vectors, asked.segmenter)
        return asked.preset == "default" and not any(for_paper)

    @property
    def wants_patterns(self) -> bool:
        """By default, pictures are read so unless their anatomy is measured as a scan."""
        if self.settings.evidence:
            return "patterns" in self.settings.evidence
        suits = self.anatomy.photographic or (self.pictures and self.anatomy == OTHER)
        return suits and self.is_plain and self.pretrained is None and self.settings.region == "auto"

    @property
    def on_photographs(self) -> bool:
        """Whether the model is one of photographs, and not of scans."""
        if self.pretrained is not None:
            return any(source.reads_photographs for source in self.pretrained.sources)
        rated = bool(self.cohort.concepts) and "concepts" in (self.settings.evidence or ["concepts"])
        return self.anatomy.photographic or (self.pictures and (rated or self.wants_patterns))

    @property
    def on_own_backbone(self) -> bool:
        """Whether concepts are read on the anatomy's own network, and not by the concept paper's."""
        if self.pretrained is not None:
            return any(source.reads_regions for source in self.pretrained.sources)
        return self.anatomy.backbone in self.settings.backbone or (bool(self.anatomy.backbone) and self.is_plain)


@dataclass(frozen=True)
class EvidenceKind:
    propose: Callable[[Request], SourceLearner | None]  # None where it has nothing for this data
    restore: Callable[[Stored, Anatomy], Source]
    needs_naming: bool = True  # False for one that --evidence does not govern


# Each module holds a KIND, and is loaded on first use. A model file can only choose among these names.
_KINDS: dict[str, EvidenceKind | str] = {
    "measurements": "pellucid.evidence.measurements.kind",
    "concepts": "pellucid.evidence.concepts.kind",
    "patterns": "pellucid.evidence.patterns.kind",
    "contours": "pellucid.evidence.contours.kind",
    "covariates": "pellucid.evidence.covariates.kind",
}


def register(name: str, kind: EvidenceKind) -> None:
    _KINDS[name] = kind


def kind_names() -> list[str]:
    return list(_KINDS)


def kind_named(name: str) -> EvidenceKind:
    entry = _KINDS[name]
    kind: EvidenceKind = import_module(entry).KIND if isinstance(entry, str) else entry
    return kind
