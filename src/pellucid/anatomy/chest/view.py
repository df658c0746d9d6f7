"""A chest with its lungs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pellucid.anatomy.chest.catalogue import LOBES, UNSIDED, UPRIGHT
from pellucid.anatomy.chest.doubts import doubts
from pellucid.anatomy.chest.lungs.finding import Lungs
from pellucid.anatomy.chest.tissue import Tissue
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.images import Volume
from pellucid.core.regions import Regions

LUNGS = "lungs"
_ASKEW = 0.5  # the cosine of the furthest that a patient is turned on the couch


@dataclass(frozen=True, eq=False, kw_only=True)
class ChestView(ScanView):
    lungs: Lungs
    jobs: int = 1
    edition: int = 2

    @classmethod
    def of(cls, volume: Volume, lungs: Lungs, masked: bool = False, jobs: int = 1, edition: int = 2) -> ChestView:
        regions = Regions({LUNGS: lungs.labels > 0}, volume.geometry)
        return cls(volume, regions, Region.FOUND, masked, lungs=lungs, jobs=jobs, edition=edition)

    @cached_property
    def tissue(self) -> Tissue:
        return Tissue(self.volume, self.lungs, self.jobs, self.edition)

    @cached_property
    def form(self) -> Form:
        geometry = self.volume.geometry
        # A picture may have been mirrored, and a header that has the spine in front is wrong.
        knows_sides = geometry.has_orientation and np.cos(self.lungs.maps.frame.angle) > _ASKEW
        traits = {
            UPRIGHT: geometry.plane == "axial",
            LOBES: self.lungs.lobes is not None,
            UNSIDED: self.edition > 1 and not knows_sides,
        }
        return replace(super().form, traits=tuple(name for name, holds in traits.items() if holds))

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        return tuple(doubts(self.volume, self.lungs)) if self.edition > 1 else ()


class InvertedView(ScanView):
    @property
    def fault(self) -> str:
        return "it is a chest with its grey levels inverted, so that air is white. Export it with air as black."
