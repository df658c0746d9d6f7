"""Where each finding of the chest lies."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from pellucid.anatomy.chest.catalogue import COUNT, LARGEST, SHARES, VOLUME, Share, quantities
from pellucid.anatomy.chest.findings import LUNG_LOST
from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT
from pellucid.anatomy.chest.opacities import Opacity, find_opacities
from pellucid.anatomy.chest.tissue import EMPHYSEMA_BELOW_HU, SIDE, Tissue, outlines
from pellucid.anatomy.chest.view import ChestView
from pellucid.core.drawings import Drawing

_EMPHYSEMA = f"The outlines show where most voxels are below {EMPHYSEMA_BELOW_HU} HU. Scattered ones count too."
_SCATTERED = f"The voxels below {EMPHYSEMA_BELOW_HU} HU are scattered, so there is no patch to outline."


def draw(view: ChestView, name: str) -> Drawing:
    lungs = view.lungs
    names = [quantity.name for quantity in quantities(view.form, view.edition)]
    if name not in names:
        raise ValueError(f"Expected one of {', '.join(names)}, got '{name}'.")
    areas = np.array([np.count_nonzero(part) for part in lungs.labels])
    everywhere = areas / areas.sum()
    if name == VOLUME.name:
        contours = {
            int(number): [*outlines(lungs.labels[number] == RIGHT), *outlines(lungs.labels[number] == LEFT)]
            for number in np.flatnonzero(areas)
        }
        return Drawing(everywhere, contours, caption="The lungs are outlined.")
    if lungs.window.lung_lost:
        return Drawing(everywhere, caption=LUNG_LOST)
    tissue = view.tissue
    if name == "emphysema" and view.edition > 1 and tissue.low_attenuation_percent:
        drawing = _share(tissue, SHARES[name], everywhere)
        return replace(drawing, caption=_EMPHYSEMA if drawing.contours else _SCATTERED)
    if name in SHARES:
        return _share(tissue, SHARES[name], everywhere)
    return _opacities(find_opacities(tissue), name, everywhere)


def _share(tissue: Tissue, share: Share, everywhere: np.ndarray) -> Drawing:
    region = share.region(tissue)
    part = share.part(tissue) & region
    if not region.any():
        return Drawing(everywhere, caption=f"The scan shows nothing of {share.place}.")
    if not part.any():
        shares = _shares(tissue.numbers, region.sum(axis=(1, 2)), len(everywhere))
        return Drawing(shares, caption=f"There is no {share.kind} in {share.place}.")
    contours = {
        number: [tissue.frame.to_scan(outline, SIDE) for outline in _edges(mask)]
        for number, mask in zip(tissue.numbers, part, strict=True)
        if mask.any()
    }
    shares = _shares(tissue.numbers, part.sum(axis=(1, 2)), len(everywhere))
    return Drawing(shares, contours, caption=f"The outlines show {share.kind} in {share.place}.")


def _edges(mask: np.ndarray) -> list[np.ndarray]:
    """Traced three times as fine, so that an outline holds its pixels and does not run through their centres."""
    return [(outline - 1) / 3 for outline in outlines(mask.repeat(3, axis=0).repeat(3, axis=1))]


def _opacities(opacities: list[Opacity], name: str, everywhere: np.ndarray) -> Drawing:
    if not opacities:
        return Drawing(everywhere, caption="There is no opacity.")
    if name == LARGEST.name:
        opacities = opacities[:1]
        caption = "The calipers span the largest opacity, on the slice where it is longest."
    elif name == COUNT.name:
        caption = "Each opacity is outlined once, on the slice where it is longest."
    else:
        caption = "Calipers span each opacity, on the slice where it is longest."
    contours: dict[int, list[np.ndarray]] = {}
    calipers: dict[int, list[np.ndarray]] = {}
    for opacity in opacities:
        contours.setdefault(opacity.number, []).append(opacity.outline)
        if name != COUNT.name:
            calipers.setdefault(opacity.number, []).append(opacity.ends)
    weights = [1 if name == COUNT.name else opacity.length for opacity in opacities]
    shares = _shares((opacity.number for opacity in opacities), weights, len(everywhere))
    return Drawing(shares, contours, calipers=calipers, caption=caption)


def _shares(numbers: Iterable[int], weights: Sequence[float] | np.ndarray, count: int) -> np.ndarray:
    totals = np.bincount(list(numbers), weights, minlength=count)
    return totals / totals.sum()
