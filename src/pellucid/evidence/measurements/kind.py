"""When a model reads measurements, and of what."""

from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.source import Source, SourceLearner
from pellucid.writing.container import Stored

# Each is loaded only where it is used: photographs need none of the code for scans.


def propose(request: Request) -> SourceLearner | None:
    settings = request.settings
    if request.photographs:
        if not request.by_name and not (request.dermoscopic and (request.lender or request.cohort.concepts)):
            return None
        from pellucid.evidence.measurements.skin.source import SkinLearner

        return SkinLearner()
    if not request.by_name and (settings.preset == "paper" or settings.region == "whole"):
        return None
    from pellucid.evidence.measurements.gauge import MeasurementGauge
    from pellucid.evidence.scans.learner import ScanLearner
    from pellucid.evidence.scans.view import Region

    return ScanLearner(MeasurementGauge(Region(settings.region)), request.by_name)


def restore(stored: Stored) -> Source:
    if stored.settings.get("of") == "skin":
        from pellucid.evidence.measurements.skin.source import SkinMeasurements

        return SkinMeasurements.restore(stored)
    from pellucid.evidence.measurements.gauge import MeasurementGauge
    from pellucid.evidence.scans.source import ScanSource

    return ScanSource.restore(MeasurementGauge, stored)


KIND = EvidenceKind(propose, restore)
