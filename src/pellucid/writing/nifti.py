"""Label maps as NIfTI, on the grid of the file that the scan came from."""

from collections.abc import Sequence

import numpy as np
from isal import igzip

from pellucid.core.geometry import Geometry
from pellucid.writing.names import file_names
from pellucid.writing.overlays import Overlay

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


def overlay_files(overlays: Sequence[Overlay], geometry: Geometry) -> dict[str, bytes]:
    """A label map each, since they overlap, with the labels' names for ITK-SNAP (.txt) and 3D Slicer (.ctbl)."""
    files = {}
    for_snap = ['0 0 0 0 0 0 0 "Clear Label"']
    for_slicer = ["0 background 0 0 0 0"]
    names = file_names([overlay.name for overlay in overlays])
    for label, (name, overlay) in enumerate(zip(names, overlays, strict=True), start=1):
        files[f"{name}.nii.gz"] = label_map_bytes(overlay.voxels() * np.uint8(label), geometry)
        words = overlay.title.replace('"', "'").split()
        colour = " ".join(map(str, overlay.colour))
        for_snap.append(f'{label} {colour} 1 1 1 "{" ".join(words)}"')
        for_slicer.append(f"{label} {'_'.join(words)} {colour} 255")
    tables = {"labels.txt": for_snap, "labels.ctbl": for_slicer}
    return files | {name: "".join(f"{line}\n" for line in lines).encode() for name, lines in tables.items()}
