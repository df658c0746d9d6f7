"""A fitted reader of concepts on a frozen network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
from scipy.special import expit

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.feature_maps import FeatureMaps
from pellucid.core.cases import Case
from pellucid.core.coding import decoded
from pellucid.core.places import Heatmap, Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.backbone.audits import place_findings
from pellucid.evidence.concepts.backbone.fitting import applied
from pellucid.evidence.concepts.backbone.pooling import PooledFeatures, local_scores
from pellucid.evidence.concepts.reader import Reader
from pellucid.evidence.rotation_audit import ROTATION
from pellucid.evidence.source import Audit, Reading
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features
from pellucid.writing.container import Stored, prefixed, under

NOWHERE = -1
_MAP_CELLS = 56
_NO_PULL = 2.0  # a cell pulls this many log-odds above the region's mean before it is outlined


@dataclass(frozen=True, eq=False)
class BackboneReader(Reader):
    """Arrays are by output."""

    name = "backbone"

    pooled: PooledFeatures
    weights: np.ndarray  # (feature and bias, output), to log-odds
    maps: np.ndarray  # which of the pooled features' places shows it, or NOWHERE
    extent_weights: np.ndarray  # log-odds for the logarithm of that place's extent

    @property
    def extractor(self) -> Extractor:
        return self.pooled.extractor

    @property
    def reads_regions(self) -> bool:
        return True

    @property
    def account(self) -> str:
        networks = " and ".join([f"the network '{self.pooled.anatomy.backbone}'", *self.pooled.backbones])
        return f"predicted by ridge regression from the features of {networks}, pooled within the lesion"

    def shares(self, features: Features) -> np.ndarray:
        odds = applied(self.weights, self.all_features(features))
        return expit(odds + self.extent_weights * features.arrays["extents"][self.maps])

    def read(self, case: Case, features: Features, concepts: Sequence[Variable]) -> Reading:
        return Reading(decoded(concepts, self.shares(features)), doubts=tuple(features.facts["doubts"]))

    def all_features(self, features: Features) -> np.ndarray:
        return features.arrays["features"].astype(float)

    def appearance(self, features: Features) -> np.ndarray:
        return self.all_features(features)[: features.facts["fine"]]

    def locate(self, subject: Subject, features: Features, outputs: Mapping[str, int]) -> Mapping[str, Heatmap]:
        cuts = self.pooled.cuts(subject)
        has_place = (self.maps != NOWHERE)[:, None, None]
        by_cut = [
            np.where(has_place, self.pooled.places(cut)[self.maps], expit(pull - _NO_PULL))
            for cut, pull in zip(cuts, local_scores(cuts, self.weights[:-1]), strict=True)
        ]
        maps, box = _on_photograph(by_cut, cuts, self.pooled.view(subject).inside)
        shares = self.shares(features)
        # An absent concept's map is dimmed, so that the page never outlines what it calls absent.
        dimming = np.where(shares >= 0.5, 1, shares)
        return {concept: Heatmap(maps[at] * dimming[at], box) for concept, at in outputs.items()}

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.pooled.view(subject).picture(places, subject.every_slice)

    def audits(self, concepts: Sequence[Variable]) -> Sequence[Audit]:
        return Audit("places", partial(place_findings, self.pooled, self.shares, self.locate, concepts)), ROTATION

    def stored(self) -> Stored:
        arrays = {
            "weights": self.weights,
            "maps": self.maps,
            "extent_weights": self.extent_weights,
            "finders": self.pooled.finders,
            **prefixed("extra.", self.pooled.extra.arrays() if self.pooled.extra else {}),
        }
        return Stored(self.name, {"backbones": self.pooled.backbones}, arrays)

    @classmethod
    def restore(cls, stored: Stored, anatomy: Anatomy) -> BackboneReader:
        arrays = stored.arrays
        pooled = PooledFeatures.on(anatomy, stored.settings["backbones"], under("extra.", arrays))
        pooled = replace(pooled, finders=arrays["finders"])
        return cls(pooled, arrays["weights"], arrays["maps"], arrays["extent_weights"])


def _on_photograph(
    by_cut: Sequence[np.ndarray], cuts: Sequence[FeatureMaps], inside: np.ndarray
) -> tuple[np.ndarray, tuple[int, int, int, int]]:
    """The cuts' mean, on a grid over the region's bounding box, with nothing outside the region."""
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    size = [max(1, round(side * _MAP_CELLS / max(width, height))) for side in (width, height)]
    across = width / size[0]
    down = height / size[1]
    grid_to_photo = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5], [0, 0, 1]])
    shrink = cuts[0].region.shape[1] / cuts[0].size[0]
    to_cells = np.array([[shrink, 0, shrink / 2 - 0.5], [0, shrink, shrink / 2 - 0.5]])
    total = np.zeros((len(by_cut[0]), size[1], size[0]), np.float32)
    for maps, cut in zip(by_cut, cuts, strict=True):
        matrix = to_cells @ np.linalg.solve(np.vstack([cut.to_photo, [0, 0, 1]]), grid_to_photo)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        total += [
            cv2.warpAffine(part.astype(np.float32), matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for part in maps
        ]
    held = inside[top : top + height, left : left + width].astype(np.float32)
    covered = cv2.resize(held, size, interpolation=cv2.INTER_AREA) > 0.5
    return total * covered / len(cuts), (left, top, left + width, top + height)
