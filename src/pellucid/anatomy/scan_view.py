"""The part of a scan that is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pellucid.anatomy.clipping import Clipping, clipping_of
from pellucid.anatomy.forms import Form, Region, Scale
from pellucid.anatomy.grey import window_signature
from pellucid.anatomy.scan_picture import scan_picture
from pellucid.anatomy.view import View
from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume
from pellucid.core.places import Picture, Place
from pellucid.core.regions import LESION, Regions
from pellucid.reading.subject import Subject

_LARGEST_NODULE_MM3 = 15_000  # a ball of about 30 mm
_MASS = (
    "It is larger than a nodule, so the outline from its point may take in vessels or the chest wall. Check it, and "
    "give a corrected mask if it does."
)


@dataclass(frozen=True, eq=False)
class ScanView(View):
    volume: Volume
    regions: Regions | None = None
    found: Region = Region.WHOLE
    masked: bool = False
    from_point: bool = False  # the mask is a network's

    @property
    def inside(self) -> np.ndarray:
        return self.regions.union if self.regions else np.ones(self.volume.voxels.shape, bool)

    @property
    def region_name(self) -> str:
        names = " and ".join(self.regions.names if self.regions else ())
        if self.found is Region.FOUND:
            return f"the {names}, {'as the mask gives them' if self.masked else 'found automatically'}"
        if self.from_point:
            return "the nodule, outlined automatically from the given point"
        return "the mask" if names == LESION else names

    def of_region[Result](self, work: Callable[[Volume, np.ndarray], Result], name: str | None = None) -> Result:
        """`work` of the scan and one region's mask, or of all regions together. It is computed once."""
        has_several = self.regions is not None and len(self.regions.names) > 1
        result: Result = self.once(_of_region, work, name if has_several else None)
        return result

    @cached_property
    def form(self) -> Form:
        volume = self.volume
        return Form(
            Scale(volume.intensity, volume.spacing is not None),
            self.found,
            self.regions.names if self.regions else (),
            one_slice=len(volume.voxels) == 1,
            coloured="colour" in volume.acquisition,
            masked=self.masked,
        )

    def picture(self, places: Sequence[Place], every_slice: bool) -> Picture:
        drawings = [place for place in places if isinstance(place, Drawing)]
        picture = scan_picture(self.volume, self.regions, drawings, self.found is Region.MASK, every_slice)
        return replace(picture, region_name=self.region_name, region_is_given=self.masked and not self.from_point)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.volume.notes

    @property
    def doubts(self) -> tuple[str, ...]:
        if not self.from_point or self.volume.spacing is None:
            return ()
        return (_MASS,) if np.count_nonzero(self.inside) * np.prod(self.volume.spacing) > _LARGEST_NODULE_MM3 else ()

    @cached_property
    def extent(self) -> float:
        return float(np.count_nonzero(self.inside) / self.volume.voxels.size)

    @cached_property
    def clipping(self) -> Clipping:
        return clipping_of(self.volume, self.inside)

    @property
    def window(self) -> np.ndarray | None:
        return window_signature(self.volume.voxels) if self.volume.intensity is Intensity.GREY else None


def _of_region[Result](view: ScanView, work: Callable[[Volume, np.ndarray], Result], name: str | None) -> Result:
    return work(view.volume, view.regions[name] if view.regions and name else view.inside)


def whole_view(subject: Subject) -> ScanView:
    return ScanView(subject.volume)
