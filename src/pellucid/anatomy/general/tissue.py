"""Cues from the intensities in a lesion and across its border."""

import math

import numpy as np

from pellucid.anatomy.general import findings
from pellucid.anatomy.general.box import Box
from pellucid.anatomy.general.planes import grown
from pellucid.anatomy.general.rim import OFFSETS
from pellucid.anatomy.general.shapes import along, each_section
from pellucid.anatomy.general.survey import Survey, unit_of
from pellucid.anatomy.grey import SOFT_TISSUE

# A border is blurred where it falls by less than this share of the contrast in a millimetre.
_BLURRED = 0.3
_FULL_CONTRAST = 850.0  # by which any lesion on a dark background is judged, as a faint border looks blurred
_WITHIN, _JUST_WITHIN, _JUST_BEYOND = (int(np.abs(OFFSETS - offset).argmin()) for offset in (-2, -1, 1))
_RIM = 2  # pixels
_LEAST = 1e-9


def mean_profile(found: Survey) -> np.ndarray:
    weights = findings.free_lengths(found)
    return weights @ findings.seen_profiles(found) / weights.sum()


def contrast_of(found: Survey) -> float:
    """Never 0. It follows the scan's own scale, so cues divided by it need none."""
    if not math.isnan(found.background):
        return max(min(float(found.levels.max()), SOFT_TISSUE) - found.background, 100.0)
    level = float(np.abs(found.levels).max())
    return max(float(np.ptp(mean_profile(found))), float(found.levels.std()), 1e-3 * level, _LEAST)


def steepness(found: Survey, box: Box) -> np.ndarray:
    """By point of the edge, the steepest change per mm near it, from the lesion's level towards that around it."""
    profile = mean_profile(found)
    falls = findings.falls(findings.seen_profiles(found), box)[:, 1:7] * unit_of(box.spacing)
    steepest = (falls if profile[_WITHIN] >= profile[-1] else -falls).max(axis=1).astype(np.float64)
    for section in each_section(found.edge):
        steepest[section.span] = along(steepest[section.span], 1.0, box)
    return steepest


def blurred(found: Survey, steepest: np.ndarray) -> np.ndarray:
    contrast = contrast_of(found) if math.isnan(found.background) else _FULL_CONTRAST
    return (steepest < _BLURRED * contrast) & (findings.free_lengths(found) > 0)


def interior(found: Survey) -> np.ndarray:
    """The lesion less its rim, whose blur would pass for unevenness. At least a quarter is kept."""
    kept = found.lesion
    for _ in range(_RIM):
        within = ~grown(~kept)
        if 4 * np.count_nonzero(within) < len(found.levels):
            break
        kept = within
    return kept


def uneven(found: Survey) -> np.ndarray:
    """The voxels that differ much from the lesion's usual level."""
    within = interior(found)
    return within & (np.abs(found.smooth - np.median(found.smooth[within])) > contrast_of(found) / 3)


def relative_cues(found: Survey, box: Box) -> dict[str, float]:
    """These stay the same when every voxel is multiplied by one number, as between two MRI scans."""
    profile = mean_profile(found)
    contrast = contrast_of(found)
    steepest = steepness(found, box)
    weights = findings.free_lengths(found) / findings.free_lengths(found).sum()
    beyond = profile[-1] if math.isnan(found.background) else found.background
    span = max(float(np.abs(profile - beyond).max()), contrast / 10)
    low, middle, high = np.percentile(found.smooth[interior(found)], [10, 50, 90])
    return {
        "blur.share": weights @ blurred(found, steepest),
        "blur.relative_slope": weights @ steepest / span,
        "blur.variation": math.sqrt(weights @ (steepest - weights @ steepest) ** 2) / span,
        "blur.halo": abs(profile[_JUST_BEYOND] - beyond) / span,
        "blur.rise": abs(profile[_JUST_WITHIN] - beyond) / span,
        "density.contrast": (middle - beyond) / (abs(middle) + abs(beyond) + contrast),
        "density.against_spread": math.asinh((middle - beyond) / (high - low + contrast / 10)),
        "unevenness.spread": math.log1p((high - low) / contrast),
        "unevenness.skew": (high + low - 2 * middle) / (high - low + contrast / 10),
    }


def hounsfield_cues(found: Survey, box: Box) -> dict[str, float]:
    levels = found.levels
    high = np.percentile(levels, 90)
    profile = mean_profile(found)
    return {
        "blur.slope": findings.sharpness(found, box),
        "blur.level_within": profile[_WITHIN],
        "blur.level_deeper": profile[0],
        "blur.step": abs(profile[2] - profile[-4]),
        "density.soft_tissue_share": np.mean(levels > -100),
        "density.upper_tenth": min(high, 100),
        "calcium.share": math.sqrt(findings.calcified_share(found, box)),
        "calcium.upper_tenth": min(max(high, 50), 400),
        "calcium.peak": min(max(levels.max(), 100), 600),
    }
