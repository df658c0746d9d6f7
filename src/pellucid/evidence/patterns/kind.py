"""When a model reads patterns."""

from pellucid.core.errors import UsageError
from pellucid.core.extras import has_extra
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patterns.learner import PatternLearner
from pellucid.evidence.patterns.source import Patterns
from pellucid.evidence.registry import EvidenceKind, Request


def propose(request: Request) -> PatternLearner | None:
    if not (request.wants_patterns or _may_help(request)):
        return None
    if not (request.pictures or request.anatomy.photographic):
        raise UsageError("Patterns are found in 2D pictures, and these are scans. Leave patterns out of --evidence.")
    revised = request.revised if isinstance(request.revised, Patterns) else None
    is_beside_others = bool(request.cohort.concepts) or not request.wants_patterns
    in_reserve = is_beside_others and not (request.by_name or revised)
    features = revised.features if revised else PatchFeatures.of(request)
    return PatternLearner(features, request.settings.seed, in_reserve, revised, request.response)


def _may_help(request: Request) -> bool:
    """Single slices have measurements of their own, so the plain install does without."""
    is_default = request.is_plain and request.pretrained is None and request.settings.region == "auto"
    return request.pictures and is_default and has_extra("concepts")


KIND = EvidenceKind(propose, Patterns.restore)
