"""Separate opacities, and their sizes from their contours."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from pellucid.anatomy.chest.tissue import SIDE, TOUCHING, Tissue, outlines


@dataclass(frozen=True, eq=False)
class Opacity:
    """Shown on the slice where it is longest. Points are in the scan's voxel indices."""

    number: int  # of that slice
    outline: np.ndarray
    ends: np.ndarray
    length: float  # in the widths of the scan's columns


def find_opacities(tissue: Tissue) -> list[Opacity]:
    """The longest first. Patches that overlap on neighbouring slices are one opacity."""
    parts, _ = ndimage.label(tissue.opaque, TOUCHING)
    longest: dict[int, Opacity] = {}
    for row, number in enumerate(tissue.numbers):
        for outline in outlines(tissue.opaque[row]):
            part = int(parts[row, outline[0, 1], outline[0, 0]])
            corners = cv2.convexHull(outline)[:, 0] @ [1, 1j]
            apart = np.abs(corners[:, None] - corners)
            first, last = corners[list(np.unravel_index(apart.argmax(), apart.shape))]
            half_pixel = (last - first) / apart.max() / 2  # a contour runs through its pixels' centres
            length = float(apart.max() + 1) * tissue.frame.span / SIDE
            if part not in longest or length > longest[part].length:
                ends = np.array([[end.real, end.imag] for end in (first - half_pixel, last + half_pixel)])
                longest[part] = Opacity(
                    number, tissue.frame.to_scan(outline, SIDE), tissue.frame.to_scan(ends, SIDE), length
                )
    return sorted(longest.values(), key=lambda opacity: -opacity.length)
