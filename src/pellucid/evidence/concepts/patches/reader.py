"""A reader that pools a picture's patches by their kind, so that a small structure is not lost in the mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage
from scipy.special import expit

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.cases import Case, Cohort
from pellucid.core.coding import decoded, encoded
from pellucid.core.places import Heatmap, Picture, Place
from pellucid.core.regions import LESION
from pellucid.core.threads import in_threads
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.backbone.audits import place_findings
from pellucid.evidence.concepts.backbone.fitting import applied, fit_ridge
from pellucid.evidence.concepts.reader import FittedReader, Reader, ReaderSettings, ReaderTraining
from pellucid.evidence.patches.codebook import Codebook, fit_codebook, memberships
from pellucid.evidence.patches.features import PatchFeatures, patches_in, weights_in
from pellucid.evidence.patches.rejection import Rejection
from pellucid.evidence.rotation_audit import ROTATION
from pellucid.evidence.source import Audit, Reading
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold
from pellucid.validation.logistic import fit_rising_logistic
from pellucid.writing.container import Stored, optional_part, prefixed, under

_STRONG_PULL = 12.0  # log-odds, were the whole region like one patch
_RAREST = 0.01  # of the region; a kind with less is not scaled up further


@dataclass(frozen=True, eq=False)
class _Pooling:
    codebook: Codebook
    rejection: Rejection | None

    def pooled(self, features: Features) -> np.ndarray:
        """A pool for each kind of patch, and then the plain mean."""
        weights, parts, embedded = self._parts(features)
        return np.concatenate([(parts.T @ embedded).ravel(), weights @ self._plain(features)])

    def pulls(self, features: Features, slopes: np.ndarray) -> np.ndarray:
        """What each patch adds to `pooled @ slopes`, beyond what the picture's average patch would."""
        weights, parts, embedded = self._parts(features)
        by_kind, of_mean = np.split(slopes, [self.codebook.centres.size])
        plain = self._plain(features) @ of_mean
        of_kinds = (parts @ by_kind.reshape(self.codebook.centres.shape) * embedded).sum(axis=1)
        return of_kinds + weights * (plain - weights @ plain)

    def _plain(self, features: Features) -> np.ndarray:
        """Raw patches carry some of the whole picture, and so of any rejected place."""
        return patches_in(features) * (self.rejection is None)

    def _parts(self, features: Features) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each patch's part in the region; its part in each kind's pool; and the embedded patches."""
        weights = self.rejection.weights_in(features) if self.rejection else weights_in(features)
        embedded = self.codebook.embed(features)
        parts = memberships(embedded, self.codebook.centres) * weights[:, None]
        return weights, parts / np.sqrt(parts.sum(axis=0) + _RAREST), embedded


@dataclass(frozen=True, eq=False)
class PatchReader(Reader):
    name = "patches"

    features: PatchFeatures
    pooling: _Pooling
    weights: np.ndarray  # (feature and bias, output), to log-odds

    @property
    def extractor(self) -> Extractor:
        return self.features.extractor

    @property
    def reads_regions(self) -> bool:
        return self.features.reads_regions

    @property
    def account(self) -> str:
        return f"predicted by ridge regression from {self.features.account}"

    def all_features(self, features: Features) -> np.ndarray:
        return self.pooling.pooled(features)

    def shares(self, features: Features) -> np.ndarray:
        return expit(applied(self.weights, self.all_features(features)))

    def read(self, case: Case, features: Features, concepts: Sequence[Variable]) -> Reading:
        values = decoded(concepts, self.shares(features))
        return Reading(values, notes=features.notes, doubts=tuple(features.facts["doubts"]))

    def locate(self, subject: Subject, features: Features, outputs: Mapping[str, int]) -> Mapping[str, Heatmap]:
        """The log-odds are a sum over patches, and a map shows those that add to them."""
        inside = features.arrays["inside"]
        places = {}
        for concept, at in outputs.items():
            pulls = self.pooling.pulls(features, self.weights[:-1, at])
            rises = np.maximum(ndimage.gaussian_filter(pulls.reshape(inside.shape), 0.7), 0) * (inside > 0)
            places[concept] = Heatmap(np.tanh(rises * inside.sum() / _STRONG_PULL), tuple(features.facts["box"]))
        return places

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.features.picture(subject, places)

    def audits(self, concepts: Sequence[Variable]) -> Sequence[Audit]:
        return Audit("places", partial(place_findings, self.features, self.shares, self.locate, concepts)), ROTATION

    def stored(self) -> Stored:
        own = self.features.stored()
        arrays = {"weights": self.weights, **prefixed("codebook.", vars(self.pooling.codebook)), **own.arrays}
        if self.pooling.rejection:
            arrays |= prefixed("rejection.", vars(self.pooling.rejection))
        return Stored(self.name, own.settings, arrays)

    @classmethod
    def restore(cls, stored: Stored, anatomy: Anatomy) -> PatchReader:
        codebook = Codebook(**under("codebook.", stored.arrays))
        pooling = _Pooling(codebook, optional_part(Rejection, "rejection.", stored.arrays))
        return cls(PatchFeatures.restore(stored, anatomy), pooling, stored.arrays["weights"])


@dataclass(frozen=True, eq=False)
class PatchSettings(ReaderSettings):
    options = ("resolution",)

    features: PatchFeatures
    seed: int
    rejection: Rejection | None = None

    @property
    def extractor(self) -> Extractor:
        return self.features.extractor

    def start(self, cohort: Cohort, concepts: Sequence[Variable], folds: list[Fold], runner: Runner) -> ReaderTraining:
        codebook, _ = fit_codebook(self.features, cohort.cases, self.seed, runner)
        found = list(extract_all(self.extractor, cohort.cases, runner))
        pooling = _Pooling(codebook, self.rejection)
        vectors = np.stack(in_threads(pooling.pooled, found, runner.jobs))
        # The places that are left still see a rejected one. The reader is made blind to how it moves them.
        pairs = self.rejection.planted(self.features, cohort.cases, found, runner) if self.rejection else []
        shifts = [pooling.pooled(after) - pooling.pooled(before) for before, after in pairs]
        unread = np.linalg.qr(np.reshape(shifts, (-1, vectors.shape[1])).T).Q.astype(vectors.dtype)
        if pairs:
            vectors -= vectors @ unread @ unread.T
        region = LESION if self.features.reads_regions else ""
        return _Training(self.features, pooling, vectors, unread, encoded(concepts, cohort), folds, region)


@dataclass(eq=False)
class _Training(ReaderTraining):
    features: PatchFeatures
    pooling: _Pooling
    vectors: np.ndarray
    unread: np.ndarray  # (feature, direction), which `vectors` have lost
    truth: np.ndarray
    folds: list[Fold]
    region: str

    def held_out(self, fold: int, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return applied(fit_ridge(self.vectors[train], self.truth[train]), self.vectors[test])

    def finish(self, rows: np.ndarray, outputs: np.ndarray) -> FittedReader:
        fits = [fit_rising_logistic(outputs[:, [at]], truth) for at, truth in enumerate(self.truth.T)]
        scale, bias = np.transpose(fits)
        weights = fit_ridge(self.vectors, self.truth) * scale
        weights[:-1] -= self.unread @ (self.unread.T @ weights[:-1])
        weights[-1] += bias
        return FittedReader(PatchReader(self.features, self.pooling, weights), expit(scale * outputs + bias), None)
