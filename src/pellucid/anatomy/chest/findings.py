"""The values of a chest's findings, and what a reader must know of them."""

import numpy as np

from pellucid.anatomy.chest.catalogue import COUNT, LARGEST, MEAN_SIZE, SHARES, UNSIDED, VOLUME, quantities
from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT
from pellucid.anatomy.chest.lungs.window import AIR_HU, SOFT_TISSUE_HU
from pellucid.anatomy.chest.opacities import find_opacities
from pellucid.anatomy.chest.tissue import NOISY_HU
from pellucid.anatomy.chest.view import ChestView
from pellucid.core.images import Intensity

LUNG_LOST = (
    "The scan's window shows aerated lung as black, as a soft-tissue window does, so no finding within the lungs can "
    "be measured. Give the scan in Hounsfield units, or export it in a lung window."
)
_CUT_SHORT = 0.3  # an end slice's lung, as a share of the fullest slice's


def measure(view: ChestView) -> dict[str, float]:
    """By name, in the order of `quantities`. All but the volume are NaN where the window has lost the lung."""
    volume = view.volume
    lungs = view.lungs
    values = dict.fromkeys((quantity.name for quantity in quantities(view.form, view.edition)), np.nan)
    if volume.spacing and VOLUME.name in values:
        values[VOLUME.name] = np.count_nonzero(lungs.labels) * float(np.prod(volume.spacing)) / 1000
    if lungs.window.lung_lost:
        return values
    tissue = view.tissue
    for name in values.keys() & SHARES:
        region = SHARES[name].region(tissue)
        values[name] = (
            100 * int(np.count_nonzero(SHARES[name].part(tissue) & region)) / max(int(np.count_nonzero(region)), 1)
        )
    if view.edition > 1:
        values["emphysema"] = tissue.low_attenuation_percent
    step = volume.spacing[2] if volume.spacing else 1.0
    sizes = [opacity.length * step for opacity in find_opacities(tissue)]
    values[COUNT.name] = len(sizes)
    values[LARGEST.name] = max(sizes, default=0)
    values[MEAN_SIZE.name] = sum(sizes) / max(len(sizes), 1)
    return {name: float(value) for name, value in values.items()}


def notes(view: ChestView) -> tuple[str, ...]:
    volume = view.volume
    lungs = view.lungs
    said = []
    window = lungs.window
    if window.lung_lost:
        said.append(LUNG_LOST)
    elif volume.intensity is Intensity.GREY:
        source = "from the air in view" if window.air_seen else "inferred from the darkest lung"
        said.append(
            f"Grey levels were mapped to tissue along a straight line: {window.air:.0f} ({source}) to {AIR_HU:.0f} HU, "
            f"and {window.soft_tissue:.0f} (from the mediastinum) to {SOFT_TISSUE_HU:.0f} HU. Densities are therefore "
            "estimates, and emphysema is a rough one."
        )
        if window.tissue_lost:
            said.append(
                "The window shows soft tissue as white, so ground glass may be overstated or pass for consolidation."
            )
    elif view.edition > 1 and view.tissue.noise > NOISY_HU:
        said.append(f"Its noise is about {view.tissue.noise:.0f} HU, so it was smoothed to measure emphysema.")
    if UNSIDED in view.form.traits:
        said.append("The file gives no orientation, or one that the spine contradicts, so neither lung is called left.")
    elif not volume.geometry.has_orientation:
        said.append("The file gives no orientation. With the spine down, the right lung is taken to lie on the left.")
    for name, label in (("right", RIGHT), ("left", LEFT)):
        if not any(label in part for part in lungs.labels):
            which = "second" if UNSIDED in view.form.traits else name
            said.append(f"No {which} lung is outlined, so its involvement reads 0%.")
    areas = [np.count_nonzero(part) for part in lungs.labels]
    if len(areas) > 1 and max(areas[0], areas[-1]) > _CUT_SHORT * max(areas):
        said.append("The slices end within the lungs, so the findings are of the part that they show.")
    return tuple(said)
