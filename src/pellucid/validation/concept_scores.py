"""How well concepts were read, each by a measure that suits its scale."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import true_marks
from pellucid.core.explanation import ConceptReading, Explanation
from pellucid.core.tables import Cell, Table
from pellucid.core.variables import Kind, Mark, Variable
from pellucid.validation.metrics import auc, cell, known_mean, spearman

_METRICS = {Kind.YES_NO: "concept_auc", Kind.GRADE: "concept_spearman", Kind.CATEGORY: "concept_balanced_accuracy"}
_TABLES = {
    Kind.YES_NO: ("By concept", ("Concept", "Present in", "Absent in", "AUC", "Sensitivity", "Specificity")),
    Kind.GRADE: ("By graded concept", ("Concept", "Rated in", "Spearman's correlation", "Mean absolute error")),
    Kind.CATEGORY: ("By concept with levels", ("Concept", "Rated in", "Balanced accuracy", "Accuracy")),
}


@dataclass(frozen=True, eq=False)
class ConceptScore:
    """By case. A level is its position, and unknown truth is NaN."""

    variable: Variable
    truth: np.ndarray
    said: np.ndarray
    probability: np.ndarray

    def figure(self, rows: np.ndarray | slice = slice(None)) -> float:
        truth, said = self.truth[rows], self.said[rows]
        if self.variable.kind is Kind.YES_NO:
            return auc(truth, self.probability[rows])
        if self.variable.kind is Kind.GRADE:
            return spearman(truth, said)
        return known_mean([known_mean(said[truth == level] == level) for level in range(self.variable.width)])

    @property
    def row(self) -> tuple[Cell, ...]:
        name, truth, said, known = self.variable.name, self.truth, self.said, ~np.isnan(self.truth)
        if self.variable.kind is Kind.YES_NO:
            counts = (int((truth == side).sum()) for side in (1, 0))
            hits = (cell(known_mean(said[truth == side] == side)) for side in (1, 0))
            return name, *counts, cell(self.figure()), *hits
        second = np.abs(said - truth) if self.variable.kind is Kind.GRADE else (said == truth)[known]
        return name, int(known.sum()), cell(self.figure()), cell(known_mean(second))


def concept_scores(cohort: Cohort, explanations: Sequence[Explanation]) -> list[ConceptScore]:
    """For the model's concepts that the data labels."""
    readings = [{item.name: item.concept for item in said.evidence if item.concept} for said in explanations]
    variables = {item.name: item.variable for item in explanations[0].evidence if item.concept}
    scores = [
        _score(variable, true_marks(variable, cohort), [found[name] for found in readings])
        for name, variable in variables.items()
    ]
    return [score for score in scores if not np.isnan(score.truth).all()]


def _score(variable: Variable, marks: Sequence[Mark | None], readings: Sequence[ConceptReading]) -> ConceptScore:
    def numbers(found: Sequence[Mark | None]) -> np.ndarray:
        position = {level: at for at, level in enumerate(variable.levels)}
        return np.array([position.get(mark, -1) if isinstance(mark, str) else mark for mark in found], dtype=float)

    probability = np.array([reading.probability for reading in readings], dtype=float)
    return ConceptScore(variable, numbers(marks), numbers([reading.mark for reading in readings]), probability)


def concept_metrics(scores: Sequence[ConceptScore], rows: np.ndarray) -> dict[str, float]:
    by_kind = {kind: [score.figure(rows) for score in scores if score.variable.kind is kind] for kind in _METRICS}
    return {_METRICS[kind]: known_mean(figures) for kind, figures in by_kind.items() if figures}


def concept_tables(scores: Sequence[ConceptScore]) -> Iterator[Table]:
    for kind, (title, columns) in _TABLES.items():
        if rows := tuple(score.row for score in scores if score.variable.kind is kind):
            yield Table(title, columns, rows)
