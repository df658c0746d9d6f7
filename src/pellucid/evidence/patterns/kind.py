"""When a model reads patterns."""

from pellucid.core.errors import UsageError
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patterns.learner import PatternLearner
from pellucid.evidence.patterns.source import Patterns
from pellucid.evidence.registry import EvidenceKind, Request


def propose(request: Request) -> PatternLearner | None:
    if not request.wants_patterns:
        return None
    if not (request.pictures or request.anatomy.photographic):
        raise UsageError("Patterns are found in 2D pictures, and these are scans. Leave patterns out of --evidence.")
    revised = request.revised if isinstance(request.revised, Patterns) else None
    beside_concepts = bool(request.cohort.concepts) and not (request.by_name or revised)
    features = revised.features if revised else PatchFeatures.of(request)
    return PatternLearner(features, request.settings.seed, beside_concepts, revised)


KIND = EvidenceKind(propose, Patterns.restore)
