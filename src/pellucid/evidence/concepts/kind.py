"""When a model reads concepts, and with which reader."""

import logging

from pellucid.core.errors import InputError, UsageError
from pellucid.core.extras import require_extra
from pellucid.evidence.concepts.borrowing import BorrowedConcepts
from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.skin.network import NAME
from pellucid.evidence.source import Source, SourceLearner
from pellucid.writing.container import Stored

LARGER_BACKBONE = "convnext_tiny.fb_in22k"
_log = logging.getLogger(__name__)


def propose(request: Request) -> SourceLearner | None:
    if request.lender is not None:
        return BorrowedConcepts.of(request.lender)
    if not request.cohort.concepts:
        if request.by_name:
            raise InputError("Concepts need labels. Add 'concept:NAME' columns to the sheet, or give --concepts-from.")
        return None
    if request.dermoscopic:
        return _on_dermoscopy(request)
    if request.photographs:
        if any(case.outlines for case in request.cohort.cases):
            _log.info(
                "Outlines teach only the reader on 'dermoscopy'. This one's maps will just be scored against them."
            )
        require_extra("concepts", "Learning concepts from photographs")
        from pellucid.evidence.concepts.photos.learner import PhotoConceptLearner

        return PhotoConceptLearner.of(request.settings)
    if request.settings.preset == "paper":
        if request.by_name:
            raise UsageError("The concept paper's preset reads photographs. For scans, leave --preset out.")
        return None
    from pellucid.evidence.concepts.scans.learner import ScanConceptLearner

    return ScanConceptLearner.of(request.settings)


def _on_dermoscopy(request: Request) -> SourceLearner:
    from pellucid.evidence.concepts.dermoscopy.learner import DermoscopyLearner
    from pellucid.evidence.concepts.dermoscopy.source import looking_with

    cohort, asked = request.cohort, request.settings.backbone
    if not asked:
        purpose = f"The default model of photographs reads {LARGER_BACKBONE} too, and so"
        require_extra("concepts", purpose, otherwise="Or give --backbone dermoscopy to do without.")
    beside = tuple(name for name in asked or [LARGER_BACKBONE] if name != NAME)
    return DermoscopyLearner(looking_with(beside), beside, any(case.outlines for case in cohort.cases))


def restore(stored: Stored) -> Source:
    if stored.settings["reader"] == "scans":
        from pellucid.evidence.concepts.scans.source import ScanConcepts

        return ScanConcepts.restore(stored)
    if stored.settings["reader"] == NAME:
        from pellucid.evidence.concepts.dermoscopy.source import DermoscopyConcepts

        return DermoscopyConcepts.restore(stored)
    require_extra("concepts", "A concept model of photographs")
    from pellucid.evidence.concepts.photos.source import PhotoConcepts

    return PhotoConcepts.restore(stored)


KIND = EvidenceKind(propose, restore)
