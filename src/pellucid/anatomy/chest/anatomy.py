"""A CT of the chest, whole or in single slices, in Hounsfield units or as 8-bit exports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pellucid.anatomy.anatomy import Anatomy, Match
from pellucid.anatomy.chest.axial import in_axial_plane
from pellucid.anatomy.chest.catalogue import quantities
from pellucid.anatomy.chest.drawing import draw
from pellucid.anatomy.chest.findings import measure, notes
from pellucid.anatomy.chest.lungs import by_threshold
from pellucid.anatomy.chest.lungs.finding import AIRLESS_ABOVE_HU, LIKE_AIR, Lungs, lungs_after
from pellucid.anatomy.chest.lungs.labels import lungs_from_labels, may_be_lungs
from pellucid.anatomy.chest.lungs.network import LungMaps
from pellucid.anatomy.chest.lungs.packing import packed, unpacked
from pellucid.anatomy.chest.lungs.survey import SURE, is_inverted, may_be_chest, survey
from pellucid.anatomy.chest.lungs.window import judge_window
from pellucid.anatomy.chest.tissue import EMPHYSEMA_BELOW_HU
from pellucid.anatomy.chest.view import LUNGS, ChestView, InvertedView
from pellucid.anatomy.clipping import Clipping
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.scan_view import ScanView
from pellucid.anatomy.view import View
from pellucid.core.drawings import Drawing
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity, Photo, Volume
from pellucid.core.regions import Regions
from pellucid.core.regridding import regridded
from pellucid.core.variables import Variable
from pellucid.networks.shipped import LUNGS_2, Network
from pellucid.reading.masks import read_labels
from pellucid.reading.pictures import STRONGEST_TINT, is_coloured
from pellucid.reading.subject import Subject

_LEAST_SURE_SHARE = 0.7  # of the lung that the network sees
_LEAST_AREA = 0.03  # of the image
# As shares of the fullest slice's lung.
_CUT_THROUGH = 0.7
_BEYOND_LUNG = 0.05
_FEWEST_SLICES = 8


@dataclass(frozen=True)
class Chest(Anatomy):
    name = "chest"
    shows = "chests in CT"
    region_name = LUNGS
    spans_scales = True
    checks_appearance = False

    network: Network | None = LUNGS_2  # None finds lungs by thresholds, as models of format 1 do

    def match(self, subject: Subject) -> Match:
        if isinstance(subject.image, Photo) and is_coloured(subject.image.pixels, STRONGEST_TINT):
            return Match.NO
        subject = self._axial(subject)
        volume = subject.volume
        if "colour" in volume.acquisition or not may_be_chest(volume):
            return Match.NO
        if subject.regions is not None:
            return Match.CLEAR if isinstance(subject.once(self.scan_view), ChestView) else Match.NO
        if subject.once(self._is_inverted):
            return Match.CLEAR
        first = subject.once(self._survey)
        if first is None or judge_window(volume, first, first.lung > 0) is None or _is_part(volume, first):
            return Match.NO
        seen = first.lung > 0
        if first.pleural is not None:  # the network is unsure beside pleural air, which only a chest has
            seen &= first.pleural.repeat(2, axis=1).repeat(2, axis=2) < LIKE_AIR
        sure = np.count_nonzero(seen & (first.lung > SURE)) / max(int(seen.sum()), 1)
        area = first.areas.max() * (first.frame.span / max(volume.voxels.shape[1:])) ** 2
        return Match.CLEAR if sure >= _LEAST_SURE_SHARE and area >= _LEAST_AREA else Match.POSSIBLE

    def find_regions(self, subject: Subject) -> Regions | None:
        inside = None if self.network else by_threshold.find_lungs(subject.volume)
        return None if inside is None else Regions({LUNGS: inside}, subject.volume.geometry)

    def scan_view(self, subject: Subject) -> ScanView:
        if self.network is None:
            return super().scan_view(subject)
        subject = self._axial(subject)
        masked = subject.regions is not None
        if not masked and subject.once(self._is_inverted):
            return InvertedView(subject.volume)
        lungs = self._given_lungs(subject) if masked else self._found_lungs(subject)
        if lungs is None:
            return super().scan_view(subject)
        return ChestView.of(subject.volume, lungs, masked, subject.jobs, self.edition)

    def segment(self, subject: Subject) -> np.ndarray | None:
        if subject.once(self._is_inverted):
            raise InputError(f"{subject.case.path}: {InvertedView(subject.volume).fault}")
        axial = self._axial(subject)
        if (lungs := self._found_lungs(axial)) is None:
            return None
        to_axial = np.linalg.solve(axial.volume.geometry.affine, subject.volume.geometry.affine)
        return regridded(lungs.labels, to_axial, subject.volume.voxels.shape)

    def variables(self, form: Form) -> tuple[Variable, ...]:
        if form.found is not Region.FOUND:
            return super().variables(form)
        # An export's darkest levels tell more of its window than of emphysema.
        rough = "emphysema" if form.scale.intensity is Intensity.GREY else None
        findings = (
            replace(item, priority=0) if item.name == rough else item for item in quantities(form, self.edition)
        )
        return tuple(item.of_scan(LUNGS, form.scale) for item in findings)

    def measure(self, view: ScanView, jobs: int) -> np.ndarray:
        return np.array(list(measure(view).values())) if isinstance(view, ChestView) else super().measure(view, jobs)

    def notes(self, view: View) -> tuple[str, ...]:
        return notes(view) if isinstance(view, ChestView) else ()

    def draw(self, view: ScanView, names: Sequence[str]) -> Mapping[str, Drawing]:
        if not isinstance(view, ChestView):
            return super().draw(view, names)
        return {name: draw(view, name.removesuffix("_px").removeprefix(f"{LUNGS}.")) for name in names}

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        return clipping.hides(EMPHYSEMA_BELOW_HU) if name.endswith(".emphysema") else super().is_hidden(name, clipping)

    def _axial(self, subject: Subject) -> Subject:
        if self.edition == 1 or not may_be_chest(subject.volume):
            return subject
        return subject.once(in_axial_plane) or subject

    def _is_inverted(self, subject: Subject) -> bool:
        return self.network is not None and is_inverted(subject.volume, self.network)

    def _survey(self, subject: Subject) -> LungMaps | None:
        return survey(subject.volume, subject.jobs, self.network) if self.network else None

    def _found_lungs(self, subject: Subject) -> Lungs | None:
        def find() -> Lungs | None:
            return lungs_after(subject.once(self._survey), subject.volume, subject.jobs)

        return unpacked(subject.stored(f"lungs {self}", lambda: packed(find()))) if subject.store else find()

    def _given_lungs(self, subject: Subject) -> Lungs | None:
        """A part that the user has named as something else is never taken for lungs."""
        assert subject.regions is not None and self.network is not None
        file = subject.case.image
        labels = subject.regions.union
        named_otherwise = file.roi or (file.rois and subject.regions.names != (LUNGS,))
        if named_otherwise or not may_be_lungs(subject.volume, labels):
            return None
        if isinstance(file.mask, Path) and not (file.rois or subject.changed):
            labels = read_labels(file.mask, subject.volume)  # the file's own labels tell the lobes apart
        return lungs_from_labels(subject.volume, labels, subject.jobs, self.network)


def _is_part(volume: Volume, first: LungMaps) -> bool:
    """A CT of the abdomen or neck starts beyond the lungs, and ends in the middle of them."""
    if volume.intensity is not Intensity.HOUNSFIELD or len(first.areas) < _FEWEST_SLICES:
        return False
    aerated = np.count_nonzero((first.lung > 0) & (first.views(volume) < AIRLESS_ABOVE_HU), axis=(1, 2))
    least, most = sorted(aerated[[0, -1]] / max(aerated.max(), 1))
    return bool(least < _BEYOND_LUNG and most > _CUT_THROUGH)
