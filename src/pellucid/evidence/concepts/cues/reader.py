"""A linear reader over the cues of a region."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.cases import Case, Cohort
from pellucid.core.coding import decoded, encoded
from pellucid.core.errors import InputError
from pellucid.core.places import Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.cues.regression import CueRegression, fit_regression
from pellucid.evidence.concepts.reader import FittedReader, Reader, ReaderSettings, ReaderTraining
from pellucid.evidence.concepts.variables import graded_columns
from pellucid.evidence.features.feature_set import FeatureSet, region_asked
from pellucid.evidence.features.learner import FeatureLearner
from pellucid.evidence.features.source import FeatureSource
from pellucid.evidence.source import Audit, Reading
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features, Runner
from pellucid.settings.training import Training
from pellucid.validation.folds import Fold
from pellucid.writing.container import Stored, prefixed, under

_MOST_STRAYS = 2


@dataclass(frozen=True)
class Cues(FeatureSet):
    kind = "concepts"
    keeps_every_column = True

    def variables(self, form: Form) -> tuple[Variable, ...]:
        return tuple(Variable(name, self.kind) for name in self.anatomy.cue_names(form))

    def measure(self, view: ScanView, jobs: int) -> np.ndarray:
        return self.anatomy.cues(view)


@dataclass(frozen=True, eq=False)
class CueReader(Reader):
    name = "cues"
    head_sizes = None
    reads_photographs = False

    cues: FeatureSource
    regression: CueRegression

    @property
    def extractor(self) -> Extractor:
        return self.cues.extractor

    @property
    def account(self) -> str:
        return (
            f"predicted by ridge regression from {len(self.cues.names)} cues of shape and intensity in "
            f"{self.cues.region_in_words}"
        )

    @property
    def follows_outline(self) -> bool:
        return self.cues.follows_outline

    def read(self, case: Case, features: Features, concepts: Sequence[Variable]) -> Reading:
        found = self.cues.read(case, features)
        if self.regression.weights[np.isnan(found.values)].any():
            raise InputError(f"{case.path}: its concepts cannot be read. {' '.join(found.notes)}")
        shares = self.regression.predict(np.nan_to_num(found.values)[None])[0]
        return replace(found, values=decoded(concepts, shares))

    def all_features(self, features: Features) -> np.ndarray:
        return np.nan_to_num(features.arrays["values"])

    def locate(self, subject: Subject, features: Features, outputs: Mapping[str, int]) -> Mapping[str, Place]:
        view = self.cues.feature_set.view(subject)
        assert isinstance(view, ScanView)
        places = {}
        for concept, output in outputs.items():
            shares = dict(zip(self.cues.names, self.regression.shares[:, output], strict=True))
            places[concept] = self.cues.feature_set.anatomy.draw_cues(view, shares, concept)
        return places

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.cues.picture(subject, places)

    def audits(self, concepts: Sequence[Variable]) -> Sequence[Audit]:
        return self.cues.audits()

    def stored(self) -> Stored:
        cues = self.cues.stored()
        arrays = prefixed("cues.", cues.arrays) | prefixed("reader.", vars(self.regression))
        return Stored(self.name, {"cues": cues.settings}, arrays)

    @classmethod
    def restore(cls, stored: Stored, anatomy: Anatomy) -> CueReader:
        cues = Stored(Cues.kind, stored.settings["cues"], under("cues.", stored.arrays))
        return cls(FeatureSource.restore(Cues, cues, anatomy), CueRegression(**under("reader.", stored.arrays)))


@dataclass(frozen=True)
class CueSettings(ReaderSettings):
    options = ("region",)

    cues: FeatureLearner

    @classmethod
    def of(cls, settings: Training, anatomy: Anatomy) -> CueSettings:
        region = region_asked(settings, anatomy)
        return cls(FeatureLearner(Cues(anatomy, region, region is Region.FOUND), by_name=True))

    @property
    def extractor(self) -> Extractor:
        return self.cues.extractor

    @property
    def follows_outline(self) -> bool:
        return self.cues.follows_outline

    def start(self, cohort: Cohort, concepts: Sequence[Variable], folds: list[Fold], runner: Runner) -> ReaderTraining:
        source, values = self.cues.measured(cohort, folds, runner)
        assert source is not None
        source = source.familiar_with(values, folds)
        region = " and ".join(source.form.region_names)
        truth = encoded(concepts, cohort)
        return _Training(source, _without_hidden(values), truth, ~graded_columns(concepts), folds, region)


@dataclass(eq=False)
class _Training(ReaderTraining):
    source: FeatureSource
    cues: np.ndarray
    truth: np.ndarray
    binary: np.ndarray
    folds: list[Fold]
    region: str

    def held_out(self, fold: int, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return fit_regression(self.cues[train], self.truth[train], self.binary).predict(self.cues[test])

    def finish(self, rows: np.ndarray, outputs: np.ndarray) -> FittedReader:
        return FittedReader(CueReader(self.source, fit_regression(self.cues, self.truth, self.binary)), outputs, None)


def _without_hidden(cues: np.ndarray) -> np.ndarray:
    """A cue that clipping hides in several scans is read in none. In a stray one, it counts as the average."""
    hidden = np.isnan(cues)
    means = np.nansum(cues, axis=0) / np.maximum((~hidden).sum(axis=0), 1)
    return np.where(hidden | (hidden.sum(axis=0) > _MOST_STRAYS), means, cues)
