"""A chest in axial slices, whatever plane it was saved in."""

from dataclasses import replace

import cv2
import numpy as np

from pellucid.core.images import Volume
from pellucid.core.regridding import regridded
from pellucid.reading.subject import Subject

_FEWEST_SLICES = 12  # fewer cannot be cut across
_FINEST_MM = 0.7


def in_axial_plane(subject: Subject) -> Subject | None:
    """None where it is in that plane already, or cannot be brought into it."""
    volume = subject.volume
    if volume.geometry.plane in (None, "axial") or len(volume.voxels) < _FEWEST_SLICES:
        return None
    axial, to_given = _resampled(volume)
    given = subject.regions.items() if subject.regions else ()
    masks = {name: regridded(mask.view(np.uint8), to_given, axial.voxels.shape) > 0 for name, mask in given}
    return subject.as_scan(axial, masks or None)


def _resampled(volume: Volume) -> tuple[Volume, np.ndarray]:
    """With square pixels, and with the matrix from its indices to the given volume's."""
    geometry = volume.geometry
    assert geometry.spacing is not None
    directions = (geometry.affine[:3, :3] / geometry.spacing)[::-1]  # rows: head, back, left
    upright = int(np.abs(directions[0, 1:]).argmax()) + 1
    order = [upright, 0, 3 - upright] if geometry.plane == "coronal" else [upright, 3 - upright, 0]
    flipped = [to for to, at in enumerate(order) if directions[to, at] < 0]
    voxels = np.flip(volume.voxels.transpose(order), tuple(flipped))
    steps = np.array(geometry.spacing)[order]
    pixel = max(steps[1:].min(), _FINEST_MM)
    shape = (len(voxels), *np.rint(steps[1:] / pixel * voxels.shape[1:]).astype(int).tolist())
    scales = np.divide(voxels.shape, shape)
    starts = (scales - 1) / 2
    starts[flipped] = np.take(voxels.shape, flipped) - 1 - starts[flipped]
    scales[flipped] *= -1
    to_given = np.eye(4)
    to_given[order] = np.column_stack([np.diag(scales), starts])
    file = geometry.file and replace(geometry.file, from_volume=geometry.file.from_volume @ to_given)
    axial = replace(
        volume,
        voxels=np.stack([cv2.resize(np.ascontiguousarray(plane), shape[:0:-1]) for plane in voxels]),
        geometry=replace(geometry, affine=geometry.affine @ to_given, file=file),
        notes=(*volume.notes, f"Its {geometry.plane} slices were resampled to axial ones."),
    )
    return axial, to_given
