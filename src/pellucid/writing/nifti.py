"""Label maps as NIfTI, on the grid of the file that the scan came from."""

import numpy as np
from isal import igzip

from pellucid.core.geometry import Geometry

_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def label_map_bytes(labels: np.ndarray, geometry: Geometry) -> bytes:
    """(slice, row, column) labels of the scan in memory, as a .nii.gz file."""
    from nibabel.nifti1 import Nifti1Image

    on_file, affine = geometry.to_file_grid(labels.astype(np.uint8))
    affine = _LPS_TO_RAS @ affine[:, [2, 1, 0, 3]]
    image = Nifti1Image(on_file.T, affine if geometry.has_orientation else None)
    if geometry.has_orientation:
        image.set_sform(affine, "scanner")
        image.set_qform(affine, "scanner")
    else:
        image.header.set_zooms(np.linalg.norm(affine[:3, :3], axis=0))
    image.header.set_xyzt_units("mm" if geometry.has_lengths else None)
    image.header.set_intent("label")
    return bytes(igzip.compress(image.to_bytes(), mtime=0))
