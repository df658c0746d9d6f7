"""What a radiologist measures of a lesion in CT, taken to the edge that the image shows, so that it is steady."""

import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume
from pellucid.evidence.measurements import findings, marks
from pellucid.evidence.measurements.quantity import Quantity
from pellucid.evidence.measurements.survey import survey

_CATALOGUE = (
    (
        Quantity(
            "mean_diameter",
            "Mean diameter",
            "{}",
            "The mean of the long and short axes, each taken to the lesion's edge",
        ),
        findings.mean_diameter,
        marks.axes,
    ),
    (
        Quantity("solid_share", "Solid part", "%", f"The share of the lesion above {findings.SOLID:.0f} HU", "none"),
        findings.solid_share,
        marks.solid_part,
    ),
    (
        Quantity(
            "calcified_share", "Calcified part", "%", f"The share of the lesion above {findings.CALCIUM:.0f} HU", "none"
        ),
        findings.calcified_share,
        marks.calcium,
    ),
    (
        Quantity(
            "wall_contact",
            "Contact with the chest wall",
            "%",
            "The share of the border with solid tissue, at least 7 mm wide and deep, against it; 0 outside the lung",
            "none",
        ),
        findings.wall_contact,
        marks.wall,
    ),
    (
        Quantity("concavity", "Concavity of the border", "%", "The share of the convex hull that lies in notches"),
        findings.concavity,
        marks.notches,
    ),
    (
        Quantity(
            "spikes",
            "Spikes",
            "per slice",
            "The number of thin, dense lines that run 2 mm or more from the lesion's body, within or beyond "
            "its outline",
            "none",
        ),
        findings.spikes,
        marks.spikes,
    ),
    (
        Quantity(
            "sharpness",
            "Sharpness of the border",
            "HU per {}",
            "The steepest slope of the mean profile across the border, where it is clear of the wall",
        ),
        findings.sharpness,
        marks.free_border,
    ),
)


def quantities(intensity: Intensity) -> tuple[Quantity, ...]:
    """In the order of `measure`: none without Hounsfield units."""
    return tuple(quantity for quantity, _, _ in _CATALOGUE) if intensity is Intensity.HOUNSFIELD else ()


def measure(volume: Volume, inside: np.ndarray) -> np.ndarray:
    if volume.intensity is not Intensity.HOUNSFIELD:
        return np.empty(0)
    found, box = survey(volume, inside)
    return np.array([value(found, box) for _, value, _ in _CATALOGUE])


def draw(volume: Volume, inside: np.ndarray, name: str) -> Drawing:
    known = [quantity.name for quantity in quantities(volume.intensity)]
    if name not in known:
        raise ValueError(f"Expected one of this scan's measurements, {known}, got '{name}'.")
    _, _, drawing = _CATALOGUE[known.index(name)]
    return drawing(*survey(volume, inside))
