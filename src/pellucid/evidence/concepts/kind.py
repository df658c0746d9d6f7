"""When a model reads concepts, and with which reader. The readers that need torch are loaded only where used."""

import logging

import msgspec

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.errors import InputError, UsageError
from pellucid.core.extras import require_extra
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.backbone.learner import BackboneSettings
from pellucid.evidence.concepts.backbone.pooling import PooledFeatures
from pellucid.evidence.concepts.backbone.reader import BackboneReader
from pellucid.evidence.concepts.borrowing import BorrowedConcepts
from pellucid.evidence.concepts.cues.reader import CueReader, CueSettings
from pellucid.evidence.concepts.patches.reader import PatchReader, PatchSettings
from pellucid.evidence.concepts.reader import Reader, ReaderSettings
from pellucid.evidence.concepts.source import ConceptLearner, Concepts
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patches.rejection import HasRejection
from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.source import SourceLearner
from pellucid.networks.revisions import GENERAL
from pellucid.validation.novelty import Novelty
from pellucid.writing.container import Stored, optional_part

_log = logging.getLogger(__name__)


def propose(request: Request) -> SourceLearner | None:
    if request.pretrained is not None:
        return BorrowedConcepts.of(request.pretrained)
    if not request.cohort.concepts:
        if request.by_name:
            raise InputError("Concepts need labels. Add 'concept:NAME' columns to the sheet, or give --concepts-from.")
        return None
    if request.on_photographs and request.is_plain and not request.on_own_backbone:
        return ConceptLearner(_on_patches(request))
    if request.on_photographs:
        return ConceptLearner(_on_backbone(request) if request.on_own_backbone else _on_network(request))
    if request.settings.preset == "paper":
        if request.by_name:
            raise UsageError("The concept paper's preset reads photographs. For scans, leave --preset out.")
        return None
    return ConceptLearner(CueSettings.of(request.settings, request.anatomy))


def _on_patches(request: Request) -> ReaderSettings:
    if isinstance(request.revised, HasRejection):
        return PatchSettings(request.revised.features, request.settings.seed, request.revised.rejection)
    return PatchSettings(PatchFeatures.of(request), request.settings.seed)


def _on_backbone(request: Request) -> ReaderSettings:
    own = request.anatomy.backbone
    asked = request.settings.backbone
    if request.settings.preset == "paper":
        raise UsageError(f"The paper preset needs a timm backbone. Leave out --preset, or --backbone {own}.")
    if not asked:
        purpose = "The default model of photographs reads the general backbone too, and so"
        require_extra("concepts", purpose, otherwise=f"Or give --backbone {own} to do without.")
    encoder = PooledFeatures.on(request.anatomy, [name for name in asked or [GENERAL] if name != own])
    return BackboneSettings(encoder, any(case.image.outlines for case in request.cohort.cases))


def _on_network(request: Request) -> ReaderSettings:
    if any(case.image.outlines for case in request.cohort.cases):
        _log.info("Outlines do not teach the concept paper's network. Its maps will just be scored against them.")
    require_extra("concepts", "Learning concepts from photographs")
    from pellucid.evidence.concepts.network.learner import NetworkSettings

    return NetworkSettings.of(request.settings, request.anatomy)


def restore(stored: Stored, anatomy: Anatomy) -> Concepts:
    name = stored.settings["reader"]
    reader: Reader
    if name == CueReader.name:
        reader = CueReader.restore(stored, anatomy)
    elif name == BackboneReader.name:
        reader = BackboneReader.restore(stored, anatomy)
    elif name == PatchReader.name:
        require_extra("concepts", "A concept model of pictures")
        reader = PatchReader.restore(stored, anatomy)
    else:
        require_extra("concepts", "A concept model of photographs")
        from pellucid.evidence.concepts.network.reader import NetworkReader

        reader = NetworkReader.restore(stored)
    concepts = msgspec.convert(stored.settings["concepts"], tuple[Variable, ...])
    return Concepts(reader, concepts, optional_part(Novelty, "novelty.", stored.arrays))


KIND = EvidenceKind(propose, restore)
