"""When a model reads contours."""

from functools import partial

from pellucid.evidence.contours.feature_set import Contours
from pellucid.evidence.features.learner import FeatureLearner
from pellucid.evidence.features.source import FeatureSource
from pellucid.evidence.registry import EvidenceKind, Request


def propose(request: Request) -> FeatureLearner | None:
    if request.on_photographs and not request.by_name:
        return None
    as_published = request.settings.preset == "paper"
    return FeatureLearner(
        Contours.of(request.settings, request.anatomy),
        request.by_name,
        options=("region", "size"),
        in_reserve=not (request.by_name or as_published),
        read_whole=as_published,
    )


KIND = EvidenceKind(propose, partial(FeatureSource.restore, Contours))
