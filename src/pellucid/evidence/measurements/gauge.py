"""What a clinician would measure: in the lungs of a chest, or in each named region of any scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity
from pellucid.core.regions import LESION
from pellucid.core.variables import Variable
from pellucid.evidence.measurements import lesion, region
from pellucid.evidence.measurements.chest import catalogue as chest_catalogue
from pellucid.evidence.measurements.chest import drawing as chest_drawing
from pellucid.evidence.measurements.chest import findings as chest
from pellucid.evidence.measurements.quantity import Quantity
from pellucid.evidence.scans.forms import ScanForm
from pellucid.evidence.scans.gauge import Gauge
from pellucid.evidence.scans.view import LUNGS, Region, View

# In CT, a value that follows the drawn outline gives way to its twin that follows the edge in the image.
_UNSTEADY = 0.5


@dataclass(frozen=True)
class MeasurementGauge(Gauge):
    kind = "measurements"
    values_in_words = "measurements with fixed definitions"
    lungs_in_exports: bool = True

    def variables(self, form: ScanForm) -> tuple[Variable, ...]:
        return _variables(form)

    def measure(self, view: View, jobs: int) -> np.ndarray:
        if view.lungs is not None:
            return np.array(list(chest.measure(view.volume, view.lungs).values()))
        by_region = [
            np.concatenate([region.measure(view.volume, inside), lesion.measure(view.volume, inside)])
            for _, inside in (view.regions.items() if view.regions else ())
        ]
        # A region's first quantity is its volume.
        return np.concatenate([*by_region, [second[0] / first[0] for first, second in combinations(by_region, 2)]])

    def maps_grey_levels(self, form: ScanForm) -> bool:
        return form.found is Region.LUNGS

    def notes(self, view: View) -> tuple[str, ...]:
        return chest.notes(view.volume, view.lungs) if view.lungs else ()

    def locate(self, view: View, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]:
        assert view.regions is not None
        volume, one_slice = view.volume, len(view.volume.voxels) == 1
        pairs = {_ratio_name(*pair, one_slice): pair for pair in combinations(view.regions.names, 2)}
        of_lesions = {quantity.name for quantity in lesion.quantities(volume.intensity)}
        drawings = {}
        for name in names:
            part, _, quantity = name.removesuffix("_px").rpartition(".")
            if view.lungs is not None:
                drawings[name] = chest_drawing.draw(volume, view.lungs, quantity)
            elif name in pairs:
                drawings[name] = _draw_ratio(view, *pairs[name])
            else:
                draw = lesion.draw if quantity in of_lesions else region.draw
                drawings[name] = draw(volume, view.regions[part], quantity)
        return drawings


@cache
def _variables(form: ScanForm) -> tuple[Variable, ...]:
    if form.found is Region.LUNGS:
        findings = chest_catalogue.quantities(form.scale.millimetres, not form.one_slice, form.upright, form.lobes)
        # An export's darkest levels tell more of its window than of emphysema.
        rough = "emphysema" if form.scale.intensity is Intensity.GREY else None
        return tuple(
            _variable(replace(item, plainness=0) if item.name == rough else item, LUNGS, form) for item in findings
        )
    outlined, seen = region.quantities(form.scale.intensity, form.one_slice), lesion.quantities(form.scale.intensity)
    variables = []
    for part in form.region_names:
        for quantity in (*outlined, *seen):
            variable = _variable(quantity, part, form)
            variables.append(
                replace(
                    variable,
                    meaning=quantity.meaning if part == LESION else f"{quantity.meaning} of the {part}",
                    is_size=quantity is region.LONG_AXIS,
                    plainness=variable.plainness * (_UNSTEADY if seen and quantity in outlined else 1),
                )
            )
    ratios = (
        Variable(
            _ratio_name(first, second, form.one_slice),
            "measurements",
            meaning=f"{outlined[0].meaning} of the {second} over the {first}'s",
            region=f"{first} and {second}",
        )
        for first, second in combinations(form.region_names, 2)
    )
    return (*variables, *ratios)


def _variable(quantity: Quantity, part: str, form: ScanForm) -> Variable:
    # Pixels are named in the column too, so that a table cannot pass them off as millimetres.
    ending = "_px" if "{}" in quantity.unit and not form.scale.millimetres else ""
    return quantity.variable(part, form.scale.length_unit, ending)


def _ratio_name(first: str, second: str, one_slice: bool) -> str:
    return f"{second}.{'area' if one_slice else 'volume'}_over_{first}"


def _draw_ratio(view: View, first: str, second: str) -> Drawing:
    assert view.regions is not None
    size = "area" if len(view.volume.voxels) == 1 else "volume"
    below, above = (region.draw(view.volume, view.regions[name], size) for name in (first, second))
    lines = {at: [np.vstack([ring, ring[:1]]) for ring in rings] for at, rings in below.contours.items()}
    return replace(above, lines=lines, caption=f"The {second} is filled, and a line runs round the {first}.")
