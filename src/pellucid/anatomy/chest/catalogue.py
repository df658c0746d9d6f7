"""The findings of the chest, each with its words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from pellucid.anatomy.chest import tissue as limits
from pellucid.anatomy.chest.lungs.finding import LEFT, RIGHT
from pellucid.anatomy.chest.tissue import Tissue
from pellucid.anatomy.forms import Form
from pellucid.anatomy.quantity import Quantity

Map = Callable[[Tissue], np.ndarray]
# A chest's traits.
UPRIGHT = "upright"  # its file says which end is the head
LOBES = "lobes"  # its mask tells them apart
UNSIDED = "unsided"  # nothing says which lung is the left


@dataclass(frozen=True)
class Share:
    """The percent of a region that one kind of tissue takes up."""

    quantity: Quantity
    kind: str  # in words
    part: Map
    place: str = "the lungs"
    region: Map = lambda tissue: tissue.lung


def _involvement(name: str, place: str, detail: str, region: Map) -> Share:
    definition = f"Ground glass and consolidation, as a share of {detail or place}."
    quantity = Quantity(f"involvement_{name}", f"involvement of {place}", "%", definition, "none", _REGIONAL)
    return Share(quantity, _OPACITY, lambda tissue: tissue.opaque, place, lambda tissue: tissue.lung & region(tissue))


def _side(name: str, label: int) -> Share:
    return _involvement(name, f"the {name} lung", "", lambda tissue: tissue.sides == label)


def _third(name: str, number: int) -> Share:
    detail = f"the {name} third of the lungs' height in the scan"
    return _involvement(name, f"the {name} third of the lungs", detail, lambda tissue: tissue.thirds == number)


def _lobe(name: str, label: int) -> Share:
    return _involvement(f"{name.replace(' ', '_')}_lobe", f"the {name} lobe", "", lambda tissue: tissue.lobes == label)


# Of two findings that say nearly the same, the whole involvement of both lungs is the one to read.
_REGIONAL = 0.7
_PARTIAL = 0.8
_OPACITY = "ground glass or consolidation"
_INVOLVED = (
    f"Lung that is at least {limits.ABOVE_AERATED_HU} HU denser than this chest's aerated lung once vessels are left "
    "out, and that the lung network does not take for a vessel or for the blur of the diaphragm."
)
_WHOLE = (
    Share(Quantity("involvement", "lung involvement", "%", _INVOLVED, "none"), _OPACITY, lambda tissue: tissue.opaque),
    Share(
        Quantity(
            "ground_glass",
            "ground glass",
            "%",
            f"Involved lung up to {limits.CONSOLIDATION_ABOVE_HU} HU, as a share of the lungs.",
            "none",
            _PARTIAL,
        ),
        "ground glass",
        lambda tissue: tissue.ground_glass,
    ),
    Share(
        Quantity(
            "consolidation",
            "consolidation",
            "%",
            f"Involved lung above {limits.CONSOLIDATION_ABOVE_HU} HU, as a share of the lungs.",
            "none",
            _PARTIAL,
        ),
        "consolidation",
        lambda tissue: tissue.consolidation,
    ),
    Share(
        Quantity(
            "emphysema",
            "emphysema",
            "%",
            f"The share of the lungs' voxels below {limits.EMPHYSEMA_BELOW_HU} HU (LAA-950).",
            "none",
        ),
        f"lung below {limits.EMPHYSEMA_BELOW_HU} HU",
        lambda tissue: tissue.emphysema,
    ),
    _side("right", RIGHT),
    _side("left", LEFT),
    _involvement(
        "peripheral",
        "the peripheral lung",
        "the lung near the ribs: within about 2 cm in an adult",
        lambda tissue: tissue.peripheral,
    ),
    _involvement("central", "the central lung", "the lung that is not peripheral", lambda tissue: ~tissue.peripheral),
)
_RANKED = tuple(
    _involvement(name, f"the {words} involved lung", "", partial(Tissue.ranked_side, rank=rank))
    for rank, (name, words) in enumerate((("better_lung", "less"), ("worse_lung", "more")))
)
_THIRDS = (_third("upper", 2), _third("middle", 1), _third("lower", 0))
_LOBE_NAMES = ("right upper", "right middle", "right lower", "left upper", "left lower")
_LOBES = tuple(_lobe(name, label) for label, name in enumerate(_LOBE_NAMES, 1))
SHARES = {share.quantity.name: share for share in (*_WHOLE, *_RANKED, *_THIRDS, *_LOBES)}

VOLUME = Quantity(
    "volume", "lung volume", "mL", "Both lungs with their vessels and disease, as far as the scan reaches."
)
COUNT = Quantity(
    "opacity_count",
    "number of opacities",
    "",
    "Separate patches of involved lung. Patches that overlap on neighbouring slices count as one.",
    "none",
)
LARGEST = Quantity(
    "opacity_size_largest",
    "size of the largest opacity",
    "{}",
    "The longest line across any opacity within a slice, or 0 with none.",
    "none",
)
MEAN_SIZE = Quantity(
    "opacity_size_mean",
    "mean size of the opacities",
    "{}",
    "The mean of each opacity's longest line within a slice, or 0 with none.",
    "none",
)


def quantities(form: Form, edition: int = 2) -> tuple[Quantity, ...]:
    """Numbered pictures may run from the head or from the feet, so only an upright scan has an upper part."""
    unnamed = ("involvement_right", "involvement_left") if UNSIDED in form.traits else ()
    shares = [share for share in _WHOLE if share.quantity.name not in unnamed]
    if edition > 1:
        shares += _RANKED
    if UPRIGHT in form.traits and not form.one_slice:
        shares += [*_THIRDS, *(_LOBES if LOBES in form.traits else ())]
    volume = [VOLUME] if form.scale.millimetres and not form.one_slice else []
    return (*volume, *(share.quantity for share in shares), COUNT, LARGEST, MEAN_SIZE)
