"""What a reader of concepts sees of a region. A cue is named `family.detail`, and a family shares one drawing."""

import math

import numpy as np

from pellucid.anatomy.general import findings, region, shapes, tissue
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.survey import Survey
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.images import Intensity

_OF_ANY_SCAN = {
    "size": ("diameter",),
    "elongation": ("outline", "edge", "thickness"),
    "notches": ("concavity", "inward_turning", "deepest", "lobes", "small_lobes", "border_length"),
    "spikes": ("count", "fading", "points", "jutting", "tips", "fringe"),
    "blur": ("share", "relative_slope", "variation", "halo", "rise"),
    "density": ("against_spread",),
    "unevenness": ("spread", "skew"),
}
_OF_INTENSITY: dict[Intensity, dict[str, tuple[str, ...]]] = {
    Intensity.HOUNSFIELD: {
        "blur": ("slope", "step", "level_within", "level_deeper"),
        "density": ("soft_tissue_share", "upper_tenth"),
        "calcium": ("share", "upper_tenth", "peak"),
    },
    Intensity.GREY: {"density": ("contrast", "mean")},
    Intensity.ARBITRARY: {"density": ("contrast",)},
}


def cue_names(intensity: Intensity, one_slice: bool) -> tuple[str, ...]:
    groups = (_OF_ANY_SCAN, _OF_INTENSITY[intensity], {} if one_slice else {"elongation": ("height",)})
    return tuple(f"{family}.{detail}" for group in groups for family, details in group.items() for detail in details)


def cues(view: ScanView, found: Survey, box: Box) -> dict[str, float]:
    """They need no labels, so they can be cached."""
    form = view.form
    names = [quantity.name for quantity in region.quantities(form.scale.intensity, form.one_slice)]
    measured = dict(zip(names, view.of_region(region.measure), strict=True))
    heights = found.strands.paths[:, :, 2]
    # A spicule tapers away, and a vessel runs on.
    fading = heights[:, -3:].mean(axis=1) < heights[:, 1:4].mean(axis=1) / 4
    values = shapes.outline_cues(found, box) | shapes.edge_cues(found, box) | tissue.relative_cues(found, box)
    values |= {
        "size.diameter": math.log(findings.mean_diameter(found, box)),
        "elongation.thickness": measured["thickness"] / measured["long_axis"],
        "elongation.height": math.log(_height(found.lesion, box.spacing[0]) / found.axes.long),
        "notches.concavity": math.sqrt(findings.concavity(found, box)),
        "spikes.count": math.sqrt(findings.spikes(found, box)),
        "spikes.fading": math.sqrt(found.strands.weights @ fading),
        "spikes.fringe": math.sqrt(values["spikes.fringe"] / tissue.contrast_of(found)),
        "density.mean": measured["intensity_mean"],
    }
    if form.scale.intensity is Intensity.HOUNSFIELD:
        values |= tissue.hounsfield_cues(found, box)
    return values


def _height(lesion: np.ndarray, step: float) -> float:
    """That of an ellipsoid whose voxels are spread as widely across the slices."""
    shares = np.count_nonzero(lesion, axis=(1, 2)) / np.count_nonzero(lesion)
    slices = np.arange(len(lesion))
    return step * math.sqrt(20 * (shares @ (slices - shares @ slices) ** 2 + 1 / 12))
