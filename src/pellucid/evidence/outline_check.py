"""Whether a given mask is like those that a model learnt from: one lesion, drawn along an edge in the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.errors import FailureKind, InputError, failing_as
from pellucid.reading.pieces import numbered_pieces, split_pick
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features

NO_EDGE = "Its outline follows no edge in the image, so the mask may be misplaced or belong to another image."
_BLUR = 0.7  # pixels
_WIDEST = 48  # pixels across a region, so that a large one's edge is judged at its own scale
_MOST_SLICES = 6
_LEAST_USUAL_FIT = 0.25  # under this, the training outlines followed no edge either
_RARE = 0.02
_SHARE_OF_USUAL = 0.6
_MULTIFOCAL = 0.1  # of the training masks


def outline_extractor(photograph: bool) -> Extractor:
    return Extractor(f"outline {photograph}", partial(_extract, photograph))


def _extract(photograph: bool, subject: Subject) -> Features:
    case = subject.case
    if case.mask is None:
        return Features({})
    if photograph:
        assert subject.photo_mask is not None
        values = cv2.cvtColor(subject.photo.pixels, cv2.COLOR_RGB2GRAY)[None]
        inside = subject.photo_mask[None]
    else:
        assert subject.regions is not None
        values = subject.volume.voxels
        inside = subject.regions.union
    return Features({}, facts={"lesions": count_lesions(subject, photograph), "edge_fit": edge_fit(values, inside)})


def count_lesions(subject: Subject, photograph: bool) -> int:
    """1 where the user has said what the mask holds, by naming its parts or picking its pieces."""
    case = subject.case
    inside = subject.photo_mask if photograph else subject.regions.union if subject.regions else None
    if inside is None or case.image.rois or split_pick(case.image.roi or "")[1] is not None:
        return 1
    return int(numbered_pieces(inside).max())


def edge_fit(values: np.ndarray, inside: np.ndarray) -> float:
    """The mean cosine between the image's slope and the outline's normal: 1 around a bright spot, and 0 in noise."""
    areas = np.count_nonzero(inside, axis=(1, 2))
    zoom = min(1.0, _WIDEST / np.sqrt(areas.max()))
    filled = np.flatnonzero(areas)
    along = 0.0
    length = 1e-9
    for at in filled[:: -(-len(filled) // _MOST_SLICES)]:
        left, top, width, height = cv2.boundingRect(inside[at].view(np.uint8))
        margin = round(4 / zoom)
        box = (
            at,
            slice(max(top - margin, 0), top + height + margin),
            slice(max(left - margin, 0), left + width + margin),
        )
        image = _slopes(values[box], zoom)
        outline = _slopes(inside[box], zoom)
        along += float((image * outline.conj() / (np.abs(image) + 1e-9)).real.sum())
        length += float(np.abs(outline).sum())
    return along / length


def _slopes(plane: np.ndarray, zoom: float) -> np.ndarray:
    """As x + iy."""
    size = [max(1, round(side * zoom)) for side in plane.shape[::-1]]
    smooth = cv2.GaussianBlur(cv2.resize(plane.astype(np.float32), size, interpolation=cv2.INTER_AREA), (0, 0), _BLUR)
    return cv2.Sobel(smooth, -1, 1, 0, ksize=1) + 1j * cv2.Sobel(smooth, -1, 0, 1, ksize=1)


@failing_as(FailureKind.MASK)
def require_one_lesion(case: Case, count: int) -> None:
    if count > 1:
        part = f"{case.image.roi} " if case.image.roi else ""
        raise InputError(
            f"{case.mask}: it holds {count} separate lesions, whose findings would be mixed. Give each a row, with "
            f"'{part}piece 1' (the largest), '{part}piece 2' and so on in a 'roi' column or in --roi. To read them "
            f"as one, write '{part}all pieces' there."
        )


@dataclass(frozen=True)
class OutlineCheck:
    photograph: bool
    multifocal: float = 0.0  # the share of the training masks that held several lesions
    least_fit: float | None = None
    polarity: int = 1  # -1 where lesions are darker than what lies around them

    @property
    def extractor(self) -> Extractor:
        return outline_extractor(self.photograph)

    @classmethod
    def fit(cls, photograph: bool, features: Sequence[Features]) -> OutlineCheck:
        if not (masked := [item.facts for item in features if item.facts]):
            return cls(photograph)
        multifocal = float(np.mean([facts["lesions"] > 1 for facts in masked]))
        fits = np.array([facts["edge_fit"] for facts in masked])
        usual = float(np.median(fits))
        if abs(usual) < _LEAST_USUAL_FIT:
            return cls(photograph, multifocal)
        polarity = 1 if usual > 0 else -1
        rare = float(np.quantile(polarity * fits, _RARE, method="lower"))
        return cls(photograph, multifocal, min(rare, _SHARE_OF_USUAL * abs(usual)), polarity)

    def doubts(self, case: Case, features: Features) -> list[str]:
        """A model that has never met several lesions in a mask refuses them."""
        if not features.facts:
            return []
        if not self.multifocal:
            require_one_lesion(case, features.facts["lesions"])
        doubts = []
        if features.facts["lesions"] > 1 and self.multifocal < _MULTIFOCAL:
            doubts.append(
                f"Its mask holds {features.facts['lesions']} separate lesions, as few training masks did, so their "
                "findings are mixed. Give each a row, with 'piece 1' and so on as its roi."
            )
        if self.least_fit is not None and self.polarity * features.facts["edge_fit"] < self.least_fit:
            doubts.append(NO_EDGE)
        return doubts
