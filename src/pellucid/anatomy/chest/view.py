"""A chest with its lungs."""

from dataclasses import dataclass, replace
from functools import cached_property

from pellucid.anatomy.chest.catalogue import LOBES, UPRIGHT
from pellucid.anatomy.chest.lungs.finding import Lungs
from pellucid.anatomy.chest.tissue import Tissue
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.images import Volume
from pellucid.core.regions import Regions

LUNGS = "lungs"


@dataclass(frozen=True, eq=False, kw_only=True)
class ChestView(ScanView):
    lungs: Lungs
    jobs: int = 1

    @classmethod
    def of(cls, volume: Volume, lungs: Lungs, masked: bool = False, jobs: int = 1) -> "ChestView":
        regions = Regions({LUNGS: lungs.labels > 0}, volume.geometry)
        return cls(volume, regions, Region.FOUND, masked, lungs=lungs, jobs=jobs)

    @cached_property
    def tissue(self) -> Tissue:
        return Tissue(self.volume, self.lungs, self.jobs)

    @cached_property
    def form(self) -> Form:
        traits = {UPRIGHT: self.volume.geometry.plane == "axial", LOBES: self.lungs.lobes is not None}
        return replace(super().form, traits=tuple(name for name, holds in traits.items() if holds))


class InvertedView(ScanView):
    @property
    def fault(self) -> str:
        return "it is a chest with its grey levels inverted, so that air is white. Export it with air as black."
