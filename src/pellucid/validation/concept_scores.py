"""How well concepts were read, each by a measure that suits its scale."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import true_marks
from pellucid.core.explanation import ConceptReading, Explanation
from pellucid.core.results import Estimate
from pellucid.core.tables import Cell, Table
from pellucid.core.variables import Kind, Mark, Variable
from pellucid.validation.intervals import UNDEFINED, Statistic, average, by_patient, interval, mean_over, patient_count
from pellucid.validation.metrics import cell, known_mean, ranking, spearman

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

    def statistic(self, groups: np.ndarray) -> Statistic:
        """A correlation is moved from its own range to that of a share."""
        if self.variable.kind is Kind.YES_NO:
            return ranking(self.truth, self.probability, groups)
        if self.variable.kind is Kind.GRADE:
            return _rank_agreement(self.truth, self.said, groups)
        levels = range(self.variable.width)
        return average([mean_over(self.truth == level, self.said == level, groups) for level in levels])

    def figure(self) -> float:
        value = self.statistic(np.arange(len(self.truth))).value
        return 2 * value - 1 if self.variable.kind is Kind.GRADE else value

    @property
    def row(self) -> tuple[Cell, ...]:
        name = self.variable.name
        truth = self.truth
        said = self.said
        known = ~np.isnan(self.truth)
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


def _rank_agreement(truth: np.ndarray, said: np.ndarray, groups: np.ndarray) -> Statistic:
    from scipy.stats import rankdata

    correlation = spearman(truth, said)
    if np.isnan(correlation):
        return UNDEFINED
    known = ~np.isnan(truth)
    one, other = ((own - own.mean()) / own.std() for own in (rankdata(truth[known]), rankdata(said[known])))
    errors = np.zeros(len(truth))
    errors[known] = (one * other - correlation * (one**2 + other**2) / 2) / known.sum()
    return Statistic((correlation + 1) / 2, by_patient(errors / 2, groups), patient_count(known, groups))


def concept_metrics(scores: Sequence[ConceptScore], groups: np.ndarray) -> dict[str, Estimate]:
    metrics = {}
    for kind, name in _METRICS.items():
        if own := [score.statistic(groups) for score in scores if score.variable.kind is kind]:
            metrics[name] = interval(average(own))
    if correlation := metrics.get(_METRICS[Kind.GRADE]):
        ends = (None if end is None else 2 * end - 1 for end in astuple(correlation))
        metrics[_METRICS[Kind.GRADE]] = Estimate(*ends)
    return metrics


def concept_tables(scores: Sequence[ConceptScore]) -> Iterator[Table]:
    for kind, (title, columns) in _TABLES.items():
        if rows := tuple(score.row for score in scores if score.variable.kind is kind):
            yield Table(title, columns, rows)
