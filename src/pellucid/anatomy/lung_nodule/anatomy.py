"""A masked lesion that lies in the lung. Its findings are imported where they are used, as they need Numba."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from pellucid.anatomy.anatomy import Anatomy, Match
from pellucid.anatomy.clipping import Clipping
from pellucid.anatomy.forms import Form
from pellucid.anatomy.grey import CALCIUM
from pellucid.anatomy.outlines import bounds
from pellucid.anatomy.quantity import Measurement
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.drawings import Drawing
from pellucid.core.images import Intensity, Volume
from pellucid.core.photos import largest_part
from pellucid.reading.subject import Subject

_RING_MM = (2, 5)  # beyond the outline
_AERATED_HU = (-985, -400)  # the bowel's gas and the room's air are darker
# By how sure the match is: the longest lesion in mm, and the least share of its ring that is lung.
_LIMITS = ((Match.CLEAR, 30, 0.3), (Match.CLEAR, 70, 0.55), (Match.POSSIBLE, 150, 0.1))
_LUNG_CUES = ("density.solid_share", "density.above_ground_glass", "wall.contact")


@dataclass(frozen=True)
class LungNodule(Anatomy):
    name = "lung-nodule"
    shows = "lung nodules in CT"
    checks_appearance = False
    readers: ClassVar[Mapping[str, Path]] = {"lung-nodules": Path(__file__).with_name("lung-nodules.pellucid")}
    default_reader = "lung-nodules"

    def match(self, subject: Subject) -> Match:
        """By size, and by how much lung surrounds it. A heart touches lung too, but is larger and touches less."""
        volume = subject.image
        if not isinstance(volume, Volume) or volume.intensity is not Intensity.HOUNSFIELD or subject.regions is None:
            return Match.NO
        length, aerated = _length_and_lung(volume, subject.regions.union)
        return next((match for match, longest, least in _LIMITS if length <= longest and aerated >= least), Match.NO)

    def measurements(self, form: Form) -> Sequence[Measurement]:
        from pellucid.anatomy.lung_nodule.catalogue import measurements

        return measurements(self.edition) if form.scale.intensity is Intensity.HOUNSFIELD else ()

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        return clipping.hides(CALCIUM) if name.endswith(".calcified_share") else super().is_hidden(name, clipping)

    def cue_names(self, form: Form) -> tuple[str, ...]:
        return (*super().cue_names(form), *(_LUNG_CUES if form.scale.intensity is Intensity.HOUNSFIELD else ()))

    def cues(self, view: ScanView) -> np.ndarray:
        from pellucid.anatomy.lung_nodule.catalogue import lung_cues

        values = lung_cues(view, self.edition)
        return np.array([values[name] for name in self.cue_names(view.form)])

    def draw_cues(self, view: ScanView, shares: Mapping[str, float], concept: str) -> Drawing:
        from pellucid.anatomy.lung_nodule.catalogue import draw_lung_cues

        return draw_lung_cues(view, shares, concept, self.edition)


def _length_and_lung(volume: Volume, inside: np.ndarray) -> tuple[float, float]:
    """On the slice where it is largest: its largest piece's diameter, and the share of lung in a ring around that."""
    slices, *sides = bounds(inside)
    pixel = volume.spacing[2] if volume.spacing else 1.0
    near, far = (max(step / pixel, least) for step, least in zip(_RING_MM, (1, 2), strict=True))
    rows, columns = (slice(max(side.start - math.ceil(far), 0), side.stop + math.ceil(far)) for side in sides)
    widest = slices.start + int(np.count_nonzero(inside[slices, rows, columns], axis=(1, 2)).argmax())
    piece = largest_part(inside[widest, rows, columns])
    distance = cv2.distanceTransform((~piece).view(np.uint8), cv2.DIST_L2, 3)
    ring = volume.voxels[widest, rows, columns][(distance > near) & (distance <= far)]
    aerated = ring[ring < _AERATED_HU[1]]
    is_lung = len(aerated) > 0 and np.median(aerated) > _AERATED_HU[0]
    _, radius = cv2.minEnclosingCircle(cv2.findNonZero(piece.view(np.uint8)))
    return 2 * radius * pixel, len(aerated) / len(ring) if is_lung else 0.0
