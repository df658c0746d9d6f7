"""The region and the drawn evidence as a DICOM SEG, on the scan's own images."""

from collections.abc import Sequence
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes

from pellucid.core.explanation import Explanation
from pellucid.core.geometry import Geometry
from pellucid.core.regridding import moved
from pellucid.core.version import __version__
from pellucid.writing.dicom.codes import RESEARCH, quantity, region_terms, short
from pellucid.writing.overlays import REGION, Overlay


def new_series(number: int, what: str) -> dict[str, Any]:
    return {
        "series_instance_uid": hd.UID(),
        "sop_instance_uid": hd.UID(),
        "series_number": number,
        "instance_number": 1,
        "series_description": f"Pellucid {what}: {RESEARCH.lower()}",
        "manufacturer": "Pellucid",
    }


def segmentation_of(
    explanation: Explanation, overlays: Sequence[Overlay], geometry: Geometry, images: list[Dataset]
) -> hd.seg.Segmentation:
    assert geometry.file is not None
    # An uneven series was resampled, so each image takes the nearest slice of that even grid.
    positions = np.array([source.position for source in geometry.acquired])
    heights = moved(np.linalg.inv(geometry.file.affines[0]), positions)[:, 0]
    nearest = np.rint(heights).astype(int).clip(0, geometry.file.shape[0] - 1)
    frames = [source.frame - 1 for source in geometry.acquired if source.frame] if len(images) == 1 else []
    depth = int(images[0].NumberOfFrames) if frames else len(nearest)
    voxels = np.zeros((len(overlays), depth, *geometry.file.shape[1:]), np.uint8)
    for own, overlay in zip(voxels, overlays, strict=True):
        own[frames or slice(None)] = geometry.to_file_grid(overlay.voxels().view(np.uint8))[0][nearest]
    return hd.seg.Segmentation(
        images,
        np.moveaxis(voxels, 0, -1),
        hd.seg.SegmentationTypeValues.BINARY,
        [_description(number, overlay, explanation) for number, overlay in enumerate(overlays, start=1)],
        manufacturer_model_name="Pellucid",
        software_versions=__version__,
        device_serial_number="none",
        content_label="RESEARCH",
        content_description=RESEARCH,
        **new_series(9001, "evidence"),
    )


def _description(number: int, overlay: Overlay, explanation: Explanation) -> hd.seg.SegmentDescription:
    variables = {item.name: item.variable for item in explanation.evidence}
    if overlay.name == REGION:
        category, kind = region_terms(max((item.region for item in variables.values()), key=len, default=""))
    else:
        category = codes.SCT.SpatialAndRelationalConcept
        kind, _ = quantity(variables[overlay.name])
    is_manual = overlay.name == REGION and explanation.picture is not None and explanation.picture.region_is_given
    algorithm = hd.AlgorithmIdentificationSequence("Pellucid", codes.DCM.ArtificialIntelligence, __version__)
    return hd.seg.SegmentDescription(
        number,
        short(overlay.title),
        category,
        kind,
        "MANUAL" if is_manual else "AUTOMATIC",
        None if is_manual else algorithm,
        tracking_uid=hd.UID(),
        tracking_id=overlay.name,
        display_color=hd.color.CIELabColor.from_rgb(*overlay.colour),
    )
