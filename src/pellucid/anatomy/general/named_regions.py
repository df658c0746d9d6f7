"""The measurements of each named region of a scan, and the ratios between them.

`more` are an anatomy's own, and replace general ones of the same name.
The rest are imported where they are used, so that a chest does not wait for Numba.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from pellucid.anatomy.forms import Form
from pellucid.anatomy.quantity import Measurement
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.drawings import Drawing
from pellucid.core.regions import LESION
from pellucid.core.variables import Variable

# A value that follows the drawn outline gives way to an anatomy's own, which are steadier.
_UNSTEADY = 0.5


def variables(form: Form, more: Sequence[Measurement]) -> tuple[Variable, ...]:
    from pellucid.anatomy.general import region

    general = region.quantities(form.scale.intensity, form.one_slice)
    own = [
        replace(
            quantity.of_scan(part, form.scale),
            meaning=quantity.meaning if part == LESION else f"{quantity.meaning} of the {part}",
            is_size=quantity.name == region.LONG_AXIS.name,
            priority=quantity.priority * (_UNSTEADY if more and quantity in general else 1),
        )
        for part in form.region_names
        for quantity in {item.name: item for item in (*general, *(entry.quantity for entry in more))}.values()
    ]
    ratios = (
        Variable(
            _ratio_name(first, second, form.one_slice),
            "measurements",
            meaning=f"{general[0].meaning} of the {second} over the {first}'s",
            region=f"{first} and {second}",
        )
        for first, second in combinations(form.region_names, 2)
    )
    return (*own, *ratios)


def measure(view: ScanView, more: Sequence[Measurement]) -> np.ndarray:
    from pellucid.anatomy.general import region

    general = [quantity.name for quantity in region.quantities(view.form.scale.intensity, view.form.one_slice)]
    by_region = []
    for name in view.form.region_names:
        values = dict(zip(general, view.of_region(region.measure, name), strict=True))
        values |= {item.quantity.name: item.measure(view, name) for item in more}
        by_region.append(list(values.values()))
    # A region's first quantity is its volume.
    return np.concatenate([*by_region, [second[0] / first[0] for first, second in combinations(by_region, 2)]])


def draw(view: ScanView, more: Sequence[Measurement], names: Sequence[str]) -> Mapping[str, Drawing]:
    from pellucid.anatomy.general import region

    regions = view.regions
    assert regions is not None
    one_slice = view.form.one_slice
    pairs = {_ratio_name(*pair, one_slice): pair for pair in combinations(regions.names, 2)}
    own = {item.quantity.name: item for item in more}
    drawings = {}
    for name in names:
        part, _, quantity = name.removesuffix("_px").rpartition(".")
        if name in pairs:
            below, above = (region.draw(view.volume, regions[each], _size(one_slice)) for each in pairs[name])
            lines = {at: [np.vstack([ring, ring[:1]]) for ring in rings] for at, rings in below.contours.items()}
            caption = f"The {pairs[name][1]} is filled, and a line runs round the {pairs[name][0]}."
            drawings[name] = replace(above, lines=lines, caption=caption)
        elif quantity in own:
            drawings[name] = own[quantity].draw(view, part)
        else:
            drawings[name] = region.draw(view.volume, regions[part], quantity)
    return drawings


def _size(one_slice: bool) -> str:
    return "area" if one_slice else "volume"


def _ratio_name(first: str, second: str, one_slice: bool) -> str:
    return f"{second}.{_size(one_slice)}_over_{first}"
