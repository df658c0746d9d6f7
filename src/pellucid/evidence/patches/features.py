"""What the general backbone, and an anatomy's own network, see in each patch."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.photo_view import PhotoView
from pellucid.core.errors import InputError
from pellucid.core.extras import require_extra
from pellucid.core.places import Picture, Place
from pellucid.evidence.patches.cuts import PATCH, Cut, cut_of, field_of
from pellucid.evidence.registry import Request
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.problems import blank_mask_problems, refuse
from pellucid.writing.container import Stored, prefixed, under

if TYPE_CHECKING:
    from pellucid.networks.patch_network import PatchNetwork

_SIDES = (224, 336)
_PATCHES_A_COHORT = 200_000  # a small cohort can afford finer ones
_MEASURED = 9
_UNUSED_MASK = "The model learnt from whole pictures, so this case's mask was not used."


@dataclass(frozen=True, eq=False)
class PatchFeatures:
    anatomy: Anatomy
    network: PatchNetwork
    side: int
    masked: bool  # every case needs a mask

    @classmethod
    def of(cls, request: Request) -> PatchFeatures:
        """At a resolution that suits the cohort."""
        others = [*(f"--concepts-from {name}" for name in request.anatomy.readers), "--evidence contours"]
        instead = "" if request.cohort.concepts else f"Or give {' or '.join(others)}, to read less without it."
        require_extra("concepts", "Reading these pictures", otherwise=instead)
        from pellucid.networks.patch_network import pretrained_network

        refuse(list(blank_mask_problems(request.cohort)))
        cases = request.cohort.cases
        masked = bool(cases[0].mask) and not request.anatomy.photographic
        features = cls(request.anatomy, pretrained_network(), request.settings.resolution or 0, masked)
        if features.side:
            return features
        fields = np.array([field_of(features.view(Subject(case))) for case in cases[:: 1 + len(cases) // _MEASURED]])
        own = np.sqrt(np.median((fields[:, 2:] - fields[:, :2]).prod(axis=1)))
        side = np.clip(min(own, PATCH * np.sqrt(_PATCHES_A_COHORT / len(cases))), *_SIDES)
        return replace(features, side=int(side) // PATCH * PATCH)

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(f"patches {self.key}", self._extract, self.network.device_name, large=True)

    @property
    def key(self) -> str:
        return f"{self.anatomy} {self.network.checksum} {self.side} {self.masked}"

    @property
    def reads_regions(self) -> bool:
        return self.masked or self.anatomy.photographic

    @property
    def account(self) -> str:
        within = "the lesion and its rim" if self.reads_regions else "the whole picture"
        own = f" and the network '{self.anatomy.backbone}'" if self.anatomy.backbone else ""
        return f"the frozen middle layers of DINOv2-small{own}, in patches of {within} at {self.side} pixels"

    def view(self, subject: Subject) -> PhotoView:
        if self.masked and subject.photo_mask is None:
            raise InputError(f"{subject.case.path}: the model reads a masked region. Give this case a mask.")
        if not self.reads_regions and subject.photo_mask is not None:
            view = self.anatomy.photo_view(subject.as_photo(subject.photo.pixels, None))
            return replace(view, image_notes=(*subject.photo.notes, _UNUSED_MASK))
        return subject.once(self.anatomy.photo_view)

    def cut(self, subject: Subject) -> Cut:
        return cut_of(self.view(subject), self.side)

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.view(subject).picture(places, subject.every_slice)

    def of_graft(self, cut: Cut, runner: Runner) -> Features:
        """A picture that no file holds, which the cache therefore knows by its content."""
        digest = hashlib.sha256(cut.pixels.tobytes() + cut.inside.tobytes()).hexdigest()
        settings = f"graft {self.key} {self.network.device_name(runner.device)} {cut.inside.shape} {cut.box}"
        return runner.cached(digest, settings, partial(self._of_cut, cut, runner.device))

    def _of_cut(self, cut: Cut, device: str) -> Features:
        """In bytes, with a scale for each feature, since a cohort's patches are many."""
        general = self.network.patches(cut.pixels, device)
        patches = np.hstack([general, *self.anatomy.patch_features(cut.pixels, cut.inside.shape)])
        scales = np.maximum(np.abs(patches).max(axis=0), 1e-6) / 127
        arrays = {"patches": np.rint(patches / scales).astype(np.int8), "scales": scales, "inside": cut.inside}
        return Features(arrays, facts={"box": cut.box})

    def _extract(self, subject: Subject) -> Features:
        view = self.view(subject)
        found = self._of_cut(cut_of(view, self.side), subject.device)
        return Features(found.arrays, view.notes, {**found.facts, "doubts": view.doubts})

    def stored(self) -> Stored:
        return Stored("patches", {"side": self.side, "masked": self.masked}, prefixed("network.", self.network.arrays))

    @classmethod
    def restore(cls, stored: Stored, anatomy: Anatomy) -> PatchFeatures:
        from pellucid.networks.patch_network import PatchNetwork

        network = PatchNetwork(under("network.", stored.arrays))
        return cls(anatomy, network, stored.settings["side"], stored.settings["masked"])


def patches_in(features: Features) -> np.ndarray:
    """(patch, feature)."""
    return features.arrays["patches"] * features.arrays["scales"]


def weights_in(features: Features) -> np.ndarray:
    """Each patch's part in the region. They sum to 1."""
    inside = features.arrays["inside"].ravel()
    return inside / inside.sum()
