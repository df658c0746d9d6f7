"""The separate pieces of a mask, through its slices. SciPy's labelling takes longer to load than a chest to label."""

from itertools import pairwise

import cv2
import numpy as np

from pellucid.core.linking import components


def pieces_of(inside: np.ndarray, connectivity: int) -> np.ndarray:
    """A number for each voxel's piece, and 0 outside. Pieces join where they overlap on neighbouring slices.

    `connectivity` is 4 or 8, within a slice.
    """
    numbers, count = np.empty(inside.shape, np.int32), 0
    for plane, own in zip(inside, numbers, strict=True):
        found, labels = cv2.connectedComponents(plane.view(np.uint8), connectivity=connectivity)
        own[:] = (labels + count) * plane
        count += found - 1
    links = []
    for below, above in pairwise(numbers):
        both = (below > 0) & (above > 0)
        pairs = np.unique(below[both].astype(np.int64) * (count + 1) + above[both])
        links += [divmod(pair, count + 1) for pair in pairs.tolist()]
    return np.array(components(count + 1, links), np.int32)[numbers]
