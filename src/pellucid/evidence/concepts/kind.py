"""When a model reads concepts, and with which reader."""

from pellucid.core.errors import InputError, UsageError
from pellucid.core.extras import require_extra
from pellucid.evidence.concepts.borrowing import BorrowedConcepts
from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.source import Source, SourceLearner
from pellucid.writing.container import Stored


def propose(request: Request) -> SourceLearner | None:
    if request.lender is not None:
        return BorrowedConcepts.of(request.lender)
    if not request.cohort.concepts:
        if request.by_name:
            raise InputError("Concepts need labels. Add 'concept:NAME' columns to the sheet, or give --concepts-from.")
        return None
    if request.photographs:
        require_extra("concepts", "Learning concepts from photographs")
        from pellucid.evidence.concepts.photos.learner import PhotoConceptLearner

        return PhotoConceptLearner.of(request.settings)
    if request.settings.preset == "paper":
        if request.by_name:
            raise UsageError("The concept paper's preset reads photographs. For scans, leave --preset out.")
        return None
    from pellucid.evidence.concepts.scans.learner import ScanConceptLearner

    return ScanConceptLearner.of(request.settings)


def restore(stored: Stored) -> Source:
    if stored.settings["reader"] == "scans":
        from pellucid.evidence.concepts.scans.source import ScanConcepts

        return ScanConcepts.restore(stored)
    require_extra("concepts", "A concept model of photographs")
    from pellucid.evidence.concepts.photos.source import PhotoConcepts

    return PhotoConcepts.restore(stored)


KIND = EvidenceKind(propose, restore)
