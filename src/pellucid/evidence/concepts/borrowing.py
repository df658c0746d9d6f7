"""Concepts that another model reads, so that a sheet needs diagnoses alone."""

from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import decoded, encoded
from pellucid.core.errors import InputError, UsageError
from pellucid.evidence.observing import Observer, observe_all
from pellucid.evidence.registry import Lender
from pellucid.evidence.source import Fitted, Source, SourceLearner
from pellucid.runtime.runner import Runner
from pellucid.validation.folds import Fold
from pellucid.validation.problems import refuse
from pellucid.validation.roster import Roster


@dataclass(frozen=True, eq=False)
class BorrowedConcepts(SourceLearner):
    source: Source
    rosters: tuple[Roster, ...] = ()
    overruled: bool = False
    options = ("concepts_from",)

    @classmethod
    def of(cls, lender: Lender) -> "BorrowedConcepts":
        readers = [source for source in lender.sources if any(variable.rated for variable in source.variables)]
        if not readers:
            raise UsageError("--concepts-from: that model reads no concepts. Name one that was trained with some.")
        return cls(readers[0], lender.rosters, lender.overruled)

    @property
    def observer(self) -> Observer:
        assert self.source.observer is not None
        return self.source.observer

    @property
    def follows_outline(self) -> bool:
        return self.source.follows_outline

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        values, problems, kept = [], [], []
        for case, observed in zip(cohort.cases, observe_all(self.observer, cohort.cases, runner), strict=True):
            if not self.observer.takes_every_core:
                kept.append(observed)
            try:
                values.append(self.source.read(case, observed).values)
            except InputError as error:
                problems.append(f"For the reader of --concepts-from, {error}")
        refuse(problems)
        read = np.stack(values)
        if self.overruled:
            marked = encoded(self.source.variables, cohort)
            read = np.where(np.isnan(marked), read, decoded(self.source.variables, np.nan_to_num(marked)))
        return Fitted(self.source.accustomed(kept, folds), read)
