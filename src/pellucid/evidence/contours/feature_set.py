"""Contour features of a scan, or of its regions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import OTHER
from pellucid.anatomy.clipping import Clipping
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.scan_view import ScanView
from pellucid.anatomy.view import View
from pellucid.core.drawings import Drawing
from pellucid.core.errors import UsageError
from pellucid.core.variables import Variable
from pellucid.core.wording import lower_first
from pellucid.evidence.contours.paper.features import PaperFeatures
from pellucid.evidence.contours.preset import Preset
from pellucid.evidence.contours.tissue.catalogue import TISSUE_FILTERS
from pellucid.evidence.contours.tissue.features import TissueFeatures
from pellucid.evidence.features.feature_set import FeatureSet, region_asked
from pellucid.settings.parsers import Size
from pellucid.settings.training import Training


@dataclass(frozen=True)
class Contours(FeatureSet):
    """Of several named regions, the plain columns are their union's, and each region's own follow."""

    kind = "contours"
    values_in_words = "features of the contours at fixed levels"
    head_sizes = (3, 10, 20)
    preset: str = "default"
    size: Size | None = None

    @classmethod
    def of(cls, settings: Training, anatomy: Anatomy = OTHER) -> Contours:
        if settings.size is not None and settings.preset != "paper":
            raise UsageError("--size goes with --preset paper. The default preset keeps each scan's real size.")
        if settings.preset == "paper" and settings.region not in (Region.AUTO, Region.WHOLE):
            raise UsageError("The paper preset reads whole images. Leave --region out, or use the default preset.")
        region = region_asked(settings, anatomy)
        return cls(anatomy, region, region is Region.FOUND, settings.preset, settings.size)

    @property
    def features(self) -> Preset:
        return PaperFeatures(self.size) if self.preset == "paper" else TissueFeatures()

    @property
    def reads_whole(self) -> bool:
        return self.preset == "paper" or super().reads_whole

    @property
    def cache_key(self) -> str:
        return f"{super().cache_key} {self.preset} {self.size}"

    def form(self, view: View) -> Form:
        form = super().form(view)
        return replace(form, scale=replace(form.scale, millimetres=False)) if self.preset == "paper" else form

    def variables(self, form: Form) -> tuple[Variable, ...]:
        return _variables(self, form)

    def measure(self, view: View, jobs: int) -> np.ndarray:
        assert isinstance(view, ScanView)
        return np.concatenate([self.features.measure(view.volume, inside, jobs) for inside in _parts(view)])

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        levels = {entry.name: entry.cut for entry in TISSUE_FILTERS[1:] if not entry.plane}
        level = levels.get(name.split(".")[-2]) if self.preset != "paper" else None
        return level is not None and clipping.hides(level)

    def locate(self, view: ScanView, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]:
        position = {variable.name: at for at, variable in enumerate(self.variables(self.form(view)))}
        parts = _parts(view)
        width = len(position) // len(parts)
        drawings: dict[str, Drawing] = {}
        for number, inside in enumerate(parts):
            if own := [name for name in names if position[name] // width == number]:
                columns = [position[name] % width for name in own]
                drawings.update(
                    zip(own, self.features.locate(view.volume, inside, columns, jobs, every_slice), strict=True)
                )
        return drawings


def _parts(view: ScanView) -> list[np.ndarray | None]:
    if view.regions is None:
        return [None]
    return [view.regions.union, *(inside for _, inside in view.regions.items() if len(view.regions.names) > 1)]


@cache
def _variables(feature_set: Contours, form: Form) -> tuple[Variable, ...]:
    plain = feature_set.features.catalogue(form.scale, form.one_slice)
    names = form.region_names
    masked = form.found is Region.MASK
    variables = [replace(item, region=" and ".join(names), is_size=item.is_size and masked) for item in plain]
    for name in names if len(names) > 1 else ():
        variables += [
            replace(
                item, name=f"{name}.{item.name}", meaning=f"In the {name}: {lower_first(item.meaning)}", region=name
            )
            for item in plain
        ]
    return tuple(variables)
