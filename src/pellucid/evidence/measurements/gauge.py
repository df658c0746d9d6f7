"""What a clinician would measure, for each named region of a scan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.variables import Variable
from pellucid.evidence.measurements import region
from pellucid.evidence.measurements.quantity import Quantity
from pellucid.evidence.scans.forms import ScanForm
from pellucid.evidence.scans.gauge import Gauge
from pellucid.evidence.scans.view import Region, View


@dataclass(frozen=True)
class MeasurementGauge(Gauge):
    kind = "measurements"

    def variables(self, form: ScanForm) -> tuple[Variable, ...]:
        return _variables(form)

    def measure(self, view: View, jobs: int) -> np.ndarray:
        if view.regions is None:
            return np.empty(0)
        by_region = [region.measure(view.volume, inside) for _, inside in view.regions.items()]
        # A region's first quantity is its volume.
        return np.concatenate([*by_region, [second[0] / first[0] for first, second in combinations(by_region, 2)]])

    def locate(self, view: View, names: Sequence[str], jobs: int) -> Mapping[str, Drawing]:
        assert view.regions is not None
        pairs = {_ratio_name(*pair, len(view.volume.voxels) == 1): pair for pair in combinations(view.regions.names, 2)}
        drawings = {}
        for name in names:
            if name in pairs:
                drawings[name] = _draw_ratio(view, *pairs[name])
            else:
                part, _, quantity = name.removesuffix("_px").rpartition(".")
                drawings[name] = region.draw(view.volume, view.regions[part], quantity)
        return drawings


@cache
def _variables(form: ScanForm) -> tuple[Variable, ...]:
    quantities = region.quantities(form.scale.intensity, form.one_slice)
    ratios = (
        Variable(
            _ratio_name(first, second, form.one_slice),
            "measurements",
            meaning=f"{quantities[0].meaning} of the {second} over the {first}'s",
            region=f"{first} and {second}",
        )
        for first, second in combinations(form.region_names, 2)
    )
    return (*(_variable(quantity, name, form) for name in form.region_names for quantity in quantities), *ratios)


def _variable(quantity: Quantity, part: str, form: ScanForm) -> Variable:
    # Pixels are named in the column too, so that a table cannot pass them off as millimetres.
    ending = "_px" if "{}" in quantity.unit and not form.scale.millimetres else ""
    return Variable(
        f"{part}.{quantity.name}{ending}",
        "measurements",
        meaning=quantity.meaning if part == "lesion" else f"{quantity.meaning} of the {part}",
        unit=quantity.unit.replace("{}", form.scale.length_unit),
        region=part,
        is_size=quantity is region.LONG_AXIS and form.found is Region.MASK,
    )


def _ratio_name(first: str, second: str, one_slice: bool) -> str:
    return f"{second}.{'area' if one_slice else 'volume'}_over_{first}"


def _draw_ratio(view: View, first: str, second: str) -> Drawing:
    assert view.regions is not None
    size = "area" if len(view.volume.voxels) == 1 else "volume"
    below, above = (region.draw(view.volume, view.regions[name], size) for name in (first, second))
    contours = {
        at: [*below.contours.get(at, ()), *above.contours.get(at, ())] for at in {*below.contours, *above.contours}
    }
    return replace(above, contours=contours, caption=f"The outlines hold the {second} and the {first}.")
