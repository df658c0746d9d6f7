"""A fitted reader of concepts in dermoscopic photographs."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import msgspec
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.coding import column_slices, decoded
from pellucid.core.extras import require_extra
from pellucid.core.places import Heatmap, Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.dermoscopy.fitting import applied
from pellucid.evidence.concepts.dermoscopy.looking import APPEARANCE, Looking, local_scores, logistic
from pellucid.evidence.concepts.dermoscopy.sights import CELLS, Sight
from pellucid.evidence.observing import Observer
from pellucid.evidence.skin.closeup import SIDE
from pellucid.evidence.skin.view import skin_view
from pellucid.evidence.source import Audit, Reading, Source
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement
from pellucid.validation.familiarity import Familiarity, fit_familiarity
from pellucid.validation.folds import Fold
from pellucid.writing.container import Stored, prefixed, under

NOWHERE = -1
_MAP_CELLS = 56
_LEAST_PEAK = 0.75  # of a present concept's map, so that a report always outlines its likeliest place
_NO_PULL = 2.0  # a cell pulls this many log-odds above the lesion's mean before it is outlined


def looking_with(backbones: Sequence[str], arrays: Mapping[str, np.ndarray] | None = None) -> Looking:
    if not backbones:
        return Looking()
    require_extra("concepts", f"The backbone {backbones[0]}")
    from pellucid.evidence.concepts.dermoscopy.beside import LargerBackbones

    beside, digest = LargerBackbones(backbones, arrays), hashlib.sha256()
    for _, array in sorted((arrays or beside.arrays()).items()):
        digest.update(array.tobytes())
    return Looking(beside, digest.hexdigest())


@dataclass(frozen=True, eq=False)
class DermoscopyConcepts(Source):
    """Arrays are by output: one for each concept, or for each of its levels."""

    looking: Looking
    backbones: tuple[str, ...]  # beside the shipped network
    concepts: tuple[Variable, ...]
    weights: np.ndarray  # (feature and bias, output), to log-odds
    maps: np.ndarray  # which of the looking's places shows it, or NOWHERE
    extent_weights: np.ndarray  # log-odds for the logarithm of that place's extent
    familiarity: Familiarity

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.concepts

    @property
    def observer(self) -> Observer:
        return self.looking.observer

    @property
    def reads_lesions(self) -> bool:
        return True

    @property
    def head_sizes(self) -> tuple[int, ...] | None:
        return (10,)

    @property
    def account(self) -> str:
        networks = " and ".join(["Pellucid's network 'dermoscopy'", *self.backbones])
        return (
            f"The concepts ({', '.join(concept.name for concept in self.concepts)}) were predicted by ridge regression "
            f"from the features of {networks}, pooled within the lesion."
        )

    def shares(self, observed: Measurement) -> np.ndarray:
        odds = applied(self.weights, observed.arrays["features"].astype(float))
        return logistic(odds + self.extent_weights * observed.arrays["extents"][self.maps])

    def read(self, case: Case, observed: Measurement) -> Reading:
        doubts = (self.familiarity.doubt(appearance(observed)), *observed.facts["doubts"])
        return Reading(decoded(self.concepts, self.shares(observed)), doubts=tuple(filter(None, doubts)))

    def accustomed(self, observed: Sequence[Measurement], folds: list[Fold]) -> "DermoscopyConcepts":
        return replace(self, familiarity=fit_familiarity(np.stack(list(map(appearance, observed))), folds))

    def locate(self, subject: Subject, observed: Measurement, names: Sequence[str]) -> Mapping[str, Place]:
        """A concept with levels shows the map of its likeliest one."""
        sights, shares = self.looking.sights(subject), self.shares(observed)
        pulls = local_scores(sights, self.weights[:-1])
        by_view = [
            np.where(
                (self.maps == NOWHERE)[:, None, None], logistic(pull - _NO_PULL), self.looking.places(sight)[self.maps]
            )
            for sight, pull in zip(sights, pulls, strict=True)
        ]
        maps, box = _on_photograph(by_view, sights, subject.once(skin_view).lesion)
        places = {}
        for concept, columns in zip(self.concepts, column_slices(self.concepts), strict=True):
            at = columns.start + int(shares[columns].argmax())
            shape = maps[at] / np.clip(maps[at].max() / _LEAST_PEAK, 1e-6, 1)
            places[concept.name] = Heatmap(shape * (1 if shares[at] >= 0.5 else shares[at]), box)
        return places

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return subject.once(skin_view).picture()

    def audits(self) -> Sequence[Audit]:
        from pellucid.evidence.concepts.dermoscopy.audits import audits_of

        return audits_of(self)

    def stored(self) -> Stored:
        settings = {"version": 1, "reader": "dermoscopy"}
        settings |= msgspec.to_builtins({"backbones": self.backbones, "concepts": self.concepts})
        arrays = {"weights": self.weights, "maps": self.maps, "extent_weights": self.extent_weights}
        arrays |= {"finders": self.looking.finders, **prefixed("familiarity.", vars(self.familiarity))}
        return Stored(
            "concepts",
            settings,
            arrays | prefixed("beside.", self.looking.beside.arrays() if self.looking.beside else {}),
        )

    @classmethod
    def restore(cls, stored: Stored) -> "DermoscopyConcepts":
        settings, arrays = stored.settings, stored.arrays
        looking = looking_with(settings["backbones"], under("beside.", arrays))
        return cls(
            replace(looking, finders=arrays["finders"]),
            tuple(settings["backbones"]),
            msgspec.convert(settings["concepts"], tuple[Variable, ...]),
            arrays["weights"],
            arrays["maps"],
            arrays["extent_weights"],
            Familiarity(**under("familiarity.", arrays)),
        )


def appearance(observed: Measurement) -> np.ndarray:
    return observed.arrays["features"][APPEARANCE].astype(float)


def _on_photograph(
    by_view: Sequence[np.ndarray], sights: Sequence[Sight], lesion: np.ndarray
) -> tuple[np.ndarray, tuple[int, int, int, int]]:
    """The views' mean, on a grid over the lesion's bounding box, with nothing outside the lesion."""
    left, top, width, height = cv2.boundingRect(lesion.view(np.uint8))
    size = [max(1, round(side * _MAP_CELLS / max(width, height))) for side in (width, height)]
    across, down = width / size[0], height / size[1]
    grid_to_photo = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5], [0, 0, 1]])
    shrink = CELLS / SIDE
    to_cells = np.array([[shrink, 0, shrink / 2 - 0.5], [0, shrink, shrink / 2 - 0.5]])
    total = np.zeros((len(by_view[0]), size[1], size[0]), np.float32)
    for maps, sight in zip(by_view, sights, strict=True):
        matrix = to_cells @ np.linalg.solve(np.vstack([sight.to_photo, [0, 0, 1]]), grid_to_photo)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        total += [
            cv2.warpAffine(part.astype(np.float32), matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            for part in maps
        ]
    held = lesion[top : top + height, left : left + width].astype(np.float32)
    inside = cv2.resize(held, size, interpolation=cv2.INTER_AREA) > 0.5
    return total * inside / len(sights), (left, top, left + width, top + height)
