"""Learning concepts from ratings of scans. It needs no torch."""

from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import decoded, encoded
from pellucid.evidence.concepts.scans.reader import fit_reader
from pellucid.evidence.concepts.scans.source import CueGauge, ScanConcepts
from pellucid.evidence.concepts.variables import concept_variables, graded_columns, with_reliability
from pellucid.evidence.observing import Observer
from pellucid.evidence.scans.learner import ScanLearner
from pellucid.evidence.scans.view import Region
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.validation.folds import Fold

_MOST_STRAYS = 2


@dataclass(frozen=True)
class ScanConceptLearner(SourceLearner):
    cues: ScanLearner
    options = ("region",)

    @classmethod
    def of(cls, settings: Training) -> "ScanConceptLearner":
        return cls(ScanLearner(CueGauge(Region(settings.region), settings.region == Region.LUNGS), by_name=True))

    @property
    def observer(self) -> Observer:
        return self.cues.observer

    @property
    def follows_outline(self) -> bool:
        return self.cues.follows_outline

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        source, measured = self.cues.measured(cohort, folds, runner)
        cues = _without_hidden(measured)
        assert source is not None
        variables = concept_variables(cohort, " and ".join(source.form.region_names))
        truth, binary = encoded(variables, cohort), (~graded_columns(variables)).tolist()
        held_out = np.zeros(truth.shape)
        for fitted, held in folds:
            held_out[held] = fit_reader(cues[fitted], truth[fitted], binary).read(cues[held])
        concepts = ScanConcepts(
            source.familiar_with(measured, folds),
            fit_reader(cues, truth, binary),
            with_reliability(variables, truth, held_out),
        )
        return Fitted(concepts, decoded(variables, held_out))


def _without_hidden(cues: np.ndarray) -> np.ndarray:
    """A cue that clipping hides in several scans is read in none. In a stray one, it counts as the average."""
    hidden = np.isnan(cues)
    means = np.nansum(cues, axis=0) / np.maximum((~hidden).sum(axis=0), 1)
    return np.where(hidden | (hidden.sum(axis=0) > _MOST_STRAYS), means, cues)
