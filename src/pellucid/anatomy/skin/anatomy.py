"""A skin lesion in a dermoscopic photograph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from pellucid.anatomy.anatomy import Anatomy, Match
from pellucid.anatomy.appearance import appearance_of
from pellucid.anatomy.feature_maps import Backbones, FeatureMaps
from pellucid.anatomy.forms import Form
from pellucid.anatomy.skin.closeup import SkinView
from pellucid.anatomy.skin.encoding import lesion_maps
from pellucid.anatomy.skin.finding import Lesion, find_lesion, first_look
from pellucid.anatomy.skin.hairs import without_hairs
from pellucid.anatomy.skin.measurements.catalogue import LONG_AXIS, SCALE_FREE, measure
from pellucid.anatomy.skin.measurements.marks import Marked
from pellucid.core.drawings import Drawing
from pellucid.core.images import Photo
from pellucid.core.photos import at_working_size, resized
from pellucid.core.regions import LESION
from pellucid.core.variables import Variable
from pellucid.networks.shipped import APPEARANCE_1, DERMOSCOPY_2, FOLDER, Network
from pellucid.reading.subject import Subject

# Log-odds of dermoscopy, and distances from it.
_CLEAR = (0.0, 1.8)
_POSSIBLE = (-1.5, 2.2)
# Measurements take the places in a head that concepts leave, as even a weak concept tells more.
_BESIDE_CONCEPTS = 0.005
# A concept whose name holds one of these is drawn where the network finds that structure. The first match counts.
_NAMED_BY = {
    "negative network": ("negative network", "negative pigment network"),
    "pigment network": ("network",),
    "globules": ("globule",),
    "streaks": ("streak", "pseudopod"),
    "milia-like cysts": ("milia",),
}


@dataclass(frozen=True)
class Skin(Anatomy):
    name = "skin"
    shows = "skin lesions under a dermoscope"
    photographic = True
    spans_scales = True
    readers: ClassVar[Mapping[str, Path]] = {"dermoscopy": Path(__file__).with_name("dermoscopy.pellucid")}
    backbone = "dermoscopy"
    structures = ("pigment network", "globules", "streaks", "negative network", "milia-like cysts")
    segmenter = FOLDER / "deeplab-1.pellucid"

    network: Network = DERMOSCOPY_2

    def match(self, subject: Subject) -> Match:
        if not isinstance(subject.image, Photo):
            return Match.NO
        seen = subject.once(appearance_of, APPEARANCE_1)
        for match, (odds, distance) in ((Match.CLEAR, _CLEAR), (Match.POSSIBLE, _POSSIBLE)):
            if seen.dermoscopy >= odds and seen.distance <= distance:
                return match
        return Match.NO

    def photo_view(self, subject: Subject) -> SkinView:
        if subject.photo_mask is not None:
            return SkinView.of(subject)
        found = subject.stored(f"lesion {self}", partial(self._packed_lesion, subject))
        inside = np.unpackbits(found["inside"], axis=1, count=int(found["width"])).view(bool)
        return replace(SkinView.of(subject, inside), is_unsure=bool(found["is_unsure"]))

    def segment(self, subject: Subject) -> np.ndarray | None:
        pixels = subject.photo.pixels
        lesion = self._find(at_working_size(pixels)).inside
        return resized(lesion * np.uint8(255), *pixels.shape[1::-1]) > 127 if lesion.any() else None

    def variables(self, form: Form) -> tuple[Variable, ...]:
        quantities = (*SCALE_FREE, LONG_AXIS) if form.scale.millimetres else SCALE_FREE
        return tuple(
            replace(item.variable(LESION), priority=_BESIDE_CONCEPTS, is_size=item is LONG_AXIS) for item in quantities
        )

    def measure(self, view: SkinView, jobs: int) -> np.ndarray:
        return np.array([marked.value for marked in view.once(_marked).values()], float)

    def draw(self, view: SkinView, names: Sequence[str]) -> Mapping[str, Drawing]:
        marks = {f"{LESION}.{name}": marked for name, marked in view.once(_marked).items()}
        return {name: marks[name].drawing(view.closeup) for name in names}

    def feature_maps(self, subject: Subject, extra: Backbones | None) -> list[FeatureMaps]:
        view = subject.once(self.photo_view)
        if extra is None or self.edition == 1:
            return lesion_maps(view, self.network, [extra], subject.jobs, subject.device)
        # Our own network has learnt to ignore hairs and turns, and other backbones have not.
        shaved = replace(view, pixels=without_hairs(view.pixels))
        return lesion_maps(shaved, self.network, [extra, extra], subject.jobs, subject.device)

    def patch_features(self, pixels: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
        rows, columns = shape
        # The network takes multiples of 32 pixels.
        padding = ((0, rows % 2 * 16), (0, columns % 2 * 16), (0, 0))
        padded = np.pad(resized(pixels, 16 * columns, 16 * rows), padding, mode="edge")
        fine, coarse = self.network.run_on_photo(padded, ["stride8", "stride16"])
        pooled = fine.reshape(len(fine), len(coarse[0]), 2, -1, 2).mean(axis=(2, 4))
        return [maps[:, :rows, :columns].reshape(len(maps), -1).T for maps in (pooled, coarse)]

    def structure_of(self, concept: str) -> int | None:
        words = concept.casefold().replace("_", " ")
        named = (name for name, stems in _NAMED_BY.items() if any(stem in words for stem in stems))
        return next(map(self.structures.index, named), None)

    def _packed_lesion(self, subject: Subject) -> dict[str, np.ndarray]:
        lesion = self._find(at_working_size(subject.photo.pixels))
        facts = {"width": np.array(lesion.inside.shape[1]), "is_unsure": np.array(lesion.is_unsure)}
        return {"inside": np.packbits(lesion.inside, axis=1), **facts}

    def _find(self, pixels: np.ndarray) -> Lesion:
        return (first_look if self.edition == 1 else find_lesion)(pixels, self.network)


def _marked(view: SkinView) -> dict[str, Marked]:
    return measure(view.closeup, view.pixel_mm)
