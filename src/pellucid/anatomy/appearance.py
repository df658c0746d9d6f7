"""What an image looks like as a whole, to a network that knows many kinds of picture."""

from typing import NamedTuple

import numpy as np

from pellucid.anatomy.grey import grey_window, to_bytes
from pellucid.anatomy.outlines import bounds
from pellucid.core.images import Photo
from pellucid.core.photos import resized
from pellucid.networks.shipped import Network
from pellucid.reading.subject import Subject

_SIDE = 192
_CONTEXT = 1.0  # on each side of a scan's region, as a share of its size


class Appearance(NamedTuple):
    embedding: np.ndarray
    dermoscopy: float  # the log-odds that a dermoscope took it
    distance: float  # from dermoscopic photographs, whose own is typically 1


def appearance_of(subject: Subject, network: Network) -> Appearance:
    embedding, dermoscopy, distance = network.run_on_photo(resized(_shown(subject), _SIDE, _SIDE))
    return Appearance(embedding, float(dermoscopy), float(distance))


def _shown(subject: Subject) -> np.ndarray:
    """A picture whole; of a scan, the middle slice of its region, with what lies around that."""
    image = subject.image
    if isinstance(image, Photo):
        return image.pixels
    plane = image.voxels[len(image.voxels) // 2]
    if len(image.voxels) > 1 and subject.regions:
        slices, *sides = bounds(subject.regions.union)
        margin = round(_CONTEXT * max(side.stop - side.start for side in sides))
        rows, columns = (slice(max(side.start - margin, 0), side.stop + margin) for side in sides)
        plane = image.voxels[(slices.start + slices.stop) // 2, rows, columns]
    return np.dstack([to_bytes(plane, grey_window(image.intensity, plane))] * 3)
