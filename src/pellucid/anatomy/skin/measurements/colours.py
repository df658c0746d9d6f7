"""The six colours of the ABCD rule of dermoscopy, judged against the patient's own skin."""

from collections.abc import Iterator

import numpy as np

from pellucid.anatomy.skin.closeup import Closeup
from pellucid.anatomy.skin.measurements.marks import DELTA_E, Marked

COLOURS = ("white", "red", "light brown", "dark brown", "blue-grey", "black")
_PRESENT_SHARE = 5.0


def colour_patches(closeup: Closeup) -> dict[str, np.ndarray]:
    """Each pixel takes the first colour whose rule it meets. One that is much like the skin takes none."""
    lightness, redness, yellowness = closeup.lab.transpose(2, 0, 1)
    chroma = np.hypot(redness, yellowness)
    rules = {
        "black": (lightness < 22) & (chroma < 18),
        "white": (lightness > 72) & (chroma < 12),
        "blue-grey": (yellowness < 8) & (redness < 14) & (lightness <= 72),
        "red": (redness > 20) & (redness > 1.3 * yellowness) & (lightness > 35),
        "dark brown": lightness < 45,
        "light brown": lightness < 70,
    }
    patches = {}
    left = closeup.inside
    for name, rule in rules.items():
        patches[name] = left & rule
        left = left & ~rule
    return {name: patches[name] for name in COLOURS}


def colour_marks(closeup: Closeup) -> Iterator[Marked]:
    """Each colour's share of the lesion, and then how many are present."""
    present = {}
    for name, patch in colour_patches(closeup).items():
        share = 100 * np.count_nonzero(patch) / np.count_nonzero(closeup.inside)
        if share >= _PRESENT_SHARE:
            present[name] = patch
        yield Marked(share, f"Outlined: what is {name}, beside the patient's skin.", [patch])
    yield Marked(len(present), f"Outlined: {', '.join(present)}.", list(present.values()))


def colour_variation(closeup: Closeup) -> Marked:
    inside = closeup.inside
    apart = np.linalg.norm(closeup.lab - closeup.lab[inside].mean(axis=0), axis=2)
    patch = inside & (apart > np.quantile(apart[inside], 0.75))
    caption = "Outlined: the quarter of the lesion that is furthest from its mean colour." + DELTA_E
    return Marked(float(np.sqrt(np.mean(apart[inside] ** 2))), caption, [patch])
