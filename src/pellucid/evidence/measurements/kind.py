"""When a model reads measurements."""

from functools import partial

from pellucid.evidence.measurements.gauge import MeasurementGauge
from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.scans.learner import ScanLearner
from pellucid.evidence.scans.source import ScanSource
from pellucid.evidence.scans.view import Region


def propose(request: Request) -> ScanLearner | None:
    settings = request.settings
    if not request.by_name and (request.photographs or settings.preset == "paper" or settings.region == Region.WHOLE):
        return None
    return ScanLearner(MeasurementGauge(Region(settings.region)), request.by_name)


KIND = EvidenceKind(propose, partial(ScanSource.restore, MeasurementGauge))
