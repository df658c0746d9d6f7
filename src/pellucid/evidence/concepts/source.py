"""Concepts as a source of evidence, whatever reads them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.coding import column_slices, decoded, encoded
from pellucid.core.decision import DecisionRule
from pellucid.core.places import Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.audits import concept_audit
from pellucid.evidence.concepts.reader import Reader, ReaderSettings
from pellucid.evidence.concepts.variables import concept_variables, with_mean_ends, with_reliability
from pellucid.evidence.source import Audit, Fitted, Layer, Reading, Source, SourceLearner
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold
from pellucid.validation.novelty import Novelty, fit_novelty
from pellucid.writing.container import Stored, prefixed


@dataclass(frozen=True, eq=False)
class Concepts(Source):
    reader: Reader
    concepts: tuple[Variable, ...]
    novelty: Novelty | None  # of the reader's `appearance`

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.concepts

    @property
    def extractor(self) -> Extractor:
        return self.reader.extractor

    @property
    def account(self) -> str:
        return f"The concepts ({', '.join(concept.name for concept in self.concepts)}) were {self.reader.account}."

    @property
    def head_sizes(self) -> tuple[int, ...] | None:
        return self.reader.head_sizes

    @property
    def follows_outline(self) -> bool:
        return self.reader.follows_outline

    @property
    def reads_photographs(self) -> bool:
        return self.reader.reads_photographs

    @property
    def reads_regions(self) -> bool:
        return self.reader.reads_regions

    @property
    def history(self) -> Sequence[Mapping[str, Any]]:
        return self.reader.history

    def read(self, case: Case, features: Features) -> Reading:
        reading = self.reader.read(case, features, self.concepts)
        doubt = self.novelty and self.novelty.doubt(self.reader.appearance(features))
        return replace(reading, doubts=(doubt, *reading.doubts)) if doubt else reading

    def with_novelty(self, features: Sequence[Features], folds: list[Fold]) -> Concepts:
        if self.novelty is None or not features:
            return self
        return replace(self, novelty=fit_novelty(np.stack([self.reader.appearance(item) for item in features]), folds))

    def locate(self, subject: Subject, features: Features, names: Sequence[str]) -> Mapping[str, Place]:
        """A concept with levels shows the place of its likeliest one."""
        values = self.read(subject.case, features).values
        outputs = {
            concept.name: columns.start + int(values[columns].argmax())
            for concept, columns in zip(self.concepts, column_slices(self.concepts), strict=True)
            if concept.name in names
        }
        return self.reader.locate(subject, features, outputs)

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.reader.picture(subject, places)

    def audits(self) -> Sequence[Audit]:
        return concept_audit(self.extractor, self.reader.all_features), *self.reader.audits(self.concepts)

    def to_onnx(self, layer: Layer, rule: DecisionRule) -> bytes:
        return self.reader.to_onnx(self.concepts, layer, rule)

    def onnx_input(self, subject: Subject) -> np.ndarray:
        return self.reader.onnx_input(subject)

    def stored(self) -> Stored:
        own = self.reader.stored()
        settings = {"version": 1, "reader": self.reader.name, "concepts": self.concepts, **own.settings}
        novelty = prefixed("novelty.", vars(self.novelty)) if self.novelty else {}
        return Stored("concepts", msgspec.to_builtins(settings), {**own.arrays, **novelty})


@dataclass(frozen=True, eq=False)
class ConceptLearner(SourceLearner):
    reader: ReaderSettings

    @property
    def options(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.reader.options

    @property
    def extractor(self) -> Extractor | None:
        return self.reader.extractor

    @property
    def follows_outline(self) -> bool:
        return self.reader.follows_outline

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        training = self.reader.start(cohort, concept_variables(cohort, ""), folds, runner)
        outputs = [training.held_out(number, *fold) for number, fold in enumerate(training.folds)]
        rows = np.concatenate([test for _, test in training.folds])
        order = np.argsort(rows)
        rows = rows[order]
        fitted = training.finish(rows, np.concatenate(outputs)[order])

        concepts = concept_variables(cohort, training.region)
        truth = encoded(concepts, cohort)[rows]
        concepts = with_reliability(concepts, truth, fitted.shares)
        novelty = None if fitted.appearances is None else fit_novelty(fitted.appearances, folds)
        if fitted.unbounded is None:
            return Fitted(Concepts(fitted.reader, concepts, novelty), decoded(concepts, fitted.shares), rows)
        source = Concepts(fitted.reader, with_mean_ends(concepts, fitted.unbounded, truth), novelty)
        return Fitted(source, fitted.unbounded, rows, fitted.layer, read_whole=True)
