"""The kinds of evidence, by the names that --evidence and model files use."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from pellucid.core.cases import Cohort
from pellucid.evidence.source import Source, SourceLearner
from pellucid.settings.training import Training
from pellucid.validation.roster import Roster
from pellucid.writing.container import Stored


@dataclass(frozen=True, eq=False)
class Lender:
    """The model that --concepts-from names."""

    sources: tuple[Source, ...]
    rosters: tuple[Roster, ...]
    overruled: bool = False  # the cohort's concept labels are readers' corrections of this model


@dataclass(frozen=True, eq=False)
class Request:
    """What a kind is told, so that it can say how it would learn."""

    settings: Training
    cohort: Cohort
    photographs: bool
    by_name: bool  # the user asked for this kind, so it must serve or say why it cannot
    lender: Lender | None = None
    coloured: bool = False

    @property
    def dermoscopic(self) -> bool:
        """Whether photographs are read as lesions, on the shipped network, and not by timm backbones alone."""
        asked = self.settings
        if self.lender is not None:
            return self.photographs and any(source.reads_lesions for source in self.lender.sources)
        if "dermoscopy" in asked.backbone:
            return self.photographs
        for_timm = (asked.backbone, asked.masking, asked.epochs, asked.losses, asked.word_vectors, asked.segmenter)
        return self.photographs and self.coloured and asked.preset == "default" and not any(for_timm)


@dataclass(frozen=True)
class EvidenceKind:
    propose: Callable[[Request], SourceLearner | None]  # None where it has nothing for this data
    restore: Callable[[Stored], Source]
    needs_naming: bool = True  # False for one that --evidence does not govern


# Each module holds a KIND, and is loaded on first use. A model file can only choose among these names.
_KINDS: dict[str, EvidenceKind | str] = {
    "measurements": "pellucid.evidence.measurements.kind",
    "concepts": "pellucid.evidence.concepts.kind",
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
