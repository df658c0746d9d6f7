"""When a model reads contours."""

from functools import partial

from pellucid.evidence.contours.gauge import ContourGauge
from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.scans.learner import ScanLearner
from pellucid.evidence.scans.source import ScanSource


def propose(request: Request) -> ScanLearner | None:
    if request.photographs and not request.by_name:
        return None
    as_published = request.settings.preset == "paper"
    return ScanLearner(
        ContourGauge.of(request.settings),
        request.by_name,
        options=("region", "size"),
        in_reserve=not (request.by_name or as_published),
        read_whole=as_published,
    )


KIND = EvidenceKind(propose, partial(ScanSource.restore, ContourGauge))
