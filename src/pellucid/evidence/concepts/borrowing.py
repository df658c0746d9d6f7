"""Concepts that another model reads, so that a sheet needs diagnoses alone."""

from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import decoded, encoded
from pellucid.core.errors import InputError, UsageError
from pellucid.evidence.registry import PretrainedReader
from pellucid.evidence.source import Fitted, Source, SourceLearner
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Runner
from pellucid.validation.folds import Fold
from pellucid.validation.problems import refuse
from pellucid.validation.roster import Roster

_MOST_UNFAMILIAR = 0.25


@dataclass(frozen=True, eq=False)
class BorrowedConcepts(SourceLearner):
    source: Source
    rosters: tuple[Roster, ...] = ()
    overruled: bool = False
    by_default: bool = False
    options = ("concepts_from",)

    @classmethod
    def of(cls, pretrained: PretrainedReader) -> BorrowedConcepts:
        readers = [source for source in pretrained.sources if any(variable.rated for variable in source.variables)]
        if not readers:
            raise UsageError("--concepts-from: that model reads no concepts. Name one that was trained with some.")
        return cls(readers[0], pretrained.rosters, pretrained.overruled, pretrained.by_default)

    @property
    def extractor(self) -> Extractor:
        assert self.source.extractor is not None
        return self.source.extractor

    @property
    def follows_outline(self) -> bool:
        return self.source.follows_outline

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted | None:
        readings = []
        problems = []
        kept = []
        for case, features in zip(cohort.cases, extract_all(self.extractor, cohort.cases, runner), strict=True):
            if not (self.extractor.takes_every_core or self.extractor.large):
                kept.append(features)
            try:
                readings.append(self.source.read(case, features))
            except InputError as error:
                problems.append(f"For the reader of --concepts-from, {error}")
        if self.by_default and (problems or np.mean([bool(item.doubts) for item in readings]) > _MOST_UNFAMILIAR):
            return None
        refuse(problems)
        read = np.stack([item.values for item in readings])
        if self.overruled:
            marked = encoded(self.source.variables, cohort)
            read = np.where(np.isnan(marked), read, decoded(self.source.variables, np.nan_to_num(marked)))
        return Fitted(self.source.with_novelty(kept, folds), read)
