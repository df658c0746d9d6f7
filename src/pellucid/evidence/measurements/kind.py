"""When a model reads measurements."""

from functools import partial

from pellucid.anatomy.forms import Region
from pellucid.evidence.features.feature_set import region_asked
from pellucid.evidence.features.learner import FeatureLearner
from pellucid.evidence.features.source import FeatureSource
from pellucid.evidence.measurements.feature_set import Measurements
from pellucid.evidence.registry import EvidenceKind, Request


def propose(request: Request) -> FeatureLearner | None:
    if not (request.by_name or _suits(request)):
        return None
    feature_set = Measurements(request.anatomy, region_asked(request.settings, request.anatomy))
    return FeatureLearner(feature_set, request.by_name, options=() if request.on_photographs else ("region",))


def _suits(request: Request) -> bool:
    if request.settings.preset == "paper" or request.settings.region == Region.WHOLE:
        return False
    if not request.on_photographs:
        return True
    # They stand beside concepts. The concept paper's network stands alone, unless nothing else can use the masks.
    has_masks = all(case.mask for case in request.cohort.cases)
    if request.anatomy.photographic:
        return request.on_own_backbone and bool(request.pretrained or request.cohort.concepts)
    return has_masks and not request.settings.backbone


KIND = EvidenceKind(propose, partial(FeatureSource.restore, Measurements))
