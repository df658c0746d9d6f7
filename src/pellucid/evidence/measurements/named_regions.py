"""The measurements of each named region of a mask, and the ratios between them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.images import Volume
from pellucid.core.regions import LESION, Regions
from pellucid.core.variables import Variable
from pellucid.evidence.measurements import lesion, region
from pellucid.evidence.scans.forms import ScanForm

# In CT, a value that follows the drawn outline gives way to its twin that follows the edge in the image.
_UNSTEADY = 0.5


def variables(form: ScanForm) -> tuple[Variable, ...]:
    outlined, seen = region.quantities(form.scale.intensity, form.one_slice), lesion.quantities(form.scale.intensity)
    own = [
        replace(
            quantity.of_scan(part, form.scale),
            meaning=quantity.meaning if part == LESION else f"{quantity.meaning} of the {part}",
            is_size=quantity is region.LONG_AXIS,
            plainness=quantity.plainness * (_UNSTEADY if seen and quantity in outlined else 1),
        )
        for part in form.region_names
        for quantity in (*outlined, *seen)
    ]
    ratios = (
        Variable(
            _ratio_name(first, second, form.one_slice),
            "measurements",
            meaning=f"{outlined[0].meaning} of the {second} over the {first}'s",
            region=f"{first} and {second}",
        )
        for first, second in combinations(form.region_names, 2)
    )
    return (*own, *ratios)


def measure(volume: Volume, regions: Regions) -> np.ndarray:
    by_region = [
        np.concatenate([region.measure(volume, inside), lesion.measure(volume, inside)])
        for _, inside in regions.items()
    ]
    # A region's first quantity is its volume.
    return np.concatenate([*by_region, [second[0] / first[0] for first, second in combinations(by_region, 2)]])


def draw(volume: Volume, regions: Regions, names: Sequence[str]) -> Mapping[str, Drawing]:
    pairs = {_ratio_name(*pair, len(volume.voxels) == 1): pair for pair in combinations(regions.names, 2)}
    of_lesions = {quantity.name for quantity in lesion.quantities(volume.intensity)}
    drawings = {}
    for name in names:
        if name in pairs:
            drawings[name] = _draw_ratio(volume, regions, *pairs[name])
        else:
            part, _, quantity = name.removesuffix("_px").rpartition(".")
            drawings[name] = (lesion if quantity in of_lesions else region).draw(volume, regions[part], quantity)
    return drawings


def _ratio_name(first: str, second: str, one_slice: bool) -> str:
    return f"{second}.{'area' if one_slice else 'volume'}_over_{first}"


def _draw_ratio(volume: Volume, regions: Regions, first: str, second: str) -> Drawing:
    size = "area" if len(volume.voxels) == 1 else "volume"
    below, above = (region.draw(volume, regions[name], size) for name in (first, second))
    lines = {at: [np.vstack([ring, ring[:1]]) for ring in rings] for at, rings in below.contours.items()}
    return replace(above, lines=lines, caption=f"The {second} is filled, and a line runs round the {first}.")
