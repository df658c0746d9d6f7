"""What a clinician would measure: in the lungs of a chest, or in each named region of any scan.

The regions' measurements are imported where they are used, so that a chest does not wait for Numba.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity
from pellucid.core.variables import Variable
from pellucid.evidence.measurements.chest import catalogue as chest_catalogue
from pellucid.evidence.measurements.chest import drawing as chest_drawing
from pellucid.evidence.measurements.chest import findings as chest
from pellucid.evidence.scans.clipping import Clipping
from pellucid.evidence.scans.forms import ScanForm
from pellucid.evidence.scans.gauge import Gauge
from pellucid.evidence.scans.view import LUNGS, Region, View

_LEVELS = {"calcified_share": 200, "emphysema": -950}  # in HU, at which each is told


@dataclass(frozen=True)
class MeasurementGauge(Gauge):
    kind = "measurements"
    values_in_words = "measurements with fixed definitions"
    lungs_in_exports: bool = True

    def variables(self, form: ScanForm) -> tuple[Variable, ...]:
        return _variables(form)

    def measure(self, view: View, jobs: int) -> np.ndarray:
        if view.lungs is not None:
            return np.array(list(chest.measure(view.volume, view.lungs, jobs).values()))
        from pellucid.evidence.measurements import named_regions

        return named_regions.measure(view.volume, view.regions) if view.regions else np.empty(0)

    def maps_grey_levels(self, form: ScanForm) -> bool:
        return form.found is Region.LUNGS

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        quantity = name.rpartition(".")[2]
        if quantity in _LEVELS:
            return clipping.hides(_LEVELS[quantity])
        return quantity in ("intensity_mean", "intensity_spread")

    def notes(self, view: View) -> tuple[str, ...]:
        return chest.notes(view.volume, view.lungs) if view.lungs else ()

    def locate(self, view: View, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]:
        if view.lungs is not None:
            plain = {name: name.removesuffix("_px").removeprefix(f"{LUNGS}.") for name in names}
            return {name: chest_drawing.draw(view.volume, view.lungs, plain[name]) for name in names}
        from pellucid.evidence.measurements import named_regions

        assert view.regions is not None
        return named_regions.draw(view.volume, view.regions, names)


@cache
def _variables(form: ScanForm) -> tuple[Variable, ...]:
    if form.found is not Region.LUNGS:
        from pellucid.evidence.measurements import named_regions

        return named_regions.variables(form)
    findings = chest_catalogue.quantities(form.scale.millimetres, not form.one_slice, form.upright, form.lobes)
    # An export's darkest levels tell more of its window than of emphysema.
    rough = "emphysema" if form.scale.intensity is Intensity.GREY else None
    return tuple(
        (replace(item, plainness=0) if item.name == rough else item).of_scan(LUNGS, form.scale) for item in findings
    )
