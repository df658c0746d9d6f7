"""The cases of a sheet whose evidence is most like that of another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError
from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.tables import Table
from pellucid.core.wording import mark_in_words
from pellucid.model.classifier import Classifier
from pellucid.report.narrative import value_in_words
from pellucid.runtime.runner import Runner
from pellucid.validation.identity import patient_key
from pellucid.validation.summary import separate

_SHOWN_CASES = 5
_SHOWN_VALUES = 3
_NOTE = (
    "The distance is between the two cases' contributions to the score, so evidence counts as much as the model "
    "weighs it. The case itself, and others of its patient, are left out."
)


@dataclass(frozen=True, eq=False)
class Archive:
    cases: Sequence[Case]
    explanations: Sequence[Explanation]
    names: Sequence[str]
    places: np.ndarray  # a row a case

    @classmethod
    def of(cls, classifier: Classifier, cohort: Cohort, runner: Runner) -> "Archive":
        if not any(case.label for case in cohort.cases):
            raise InputError("--similar: none of its cases has a label. Name a sheet with a 'label' column.")
        cohort, explanations, _ = separate(cohort, list(classifier.predict(cohort.cases, runner)))
        names = [variable.name for variable in classifier.explainer.listed]
        return cls(cohort.cases, explanations, names, np.array([_place(said, names) for said in explanations]))

    def nearest(self, case: Case, explanation: Explanation) -> Table:
        distances = np.linalg.norm(self.places - _place(explanation, self.names), axis=1)
        weightiest = sorted(explanation.contributions, key=lambda part: -abs(part.contribution))
        shown = list({part.name: part.evidence for part in weightiest}.values())[:_SHOWN_VALUES]
        rows = []
        for row in np.argsort(distances, kind="stable"):
            other = self.cases[row]
            seen = {item.name: item for item in self.explanations[row].evidence}
            if not _related(case, other):
                values = (_in_words(seen[item.name]) if item.name in seen else "" for item in shown)
                rows.append((other.id, other.label or "", float(distances[row]), *values))
            if len(rows) == _SHOWN_CASES:
                break
        columns = ("Case", "Label", "Distance", *(item.variable.title for item in shown))
        return Table("The most similar cases", columns, tuple(rows), _NOTE)


def _place(explanation: Explanation, names: Sequence[str]) -> np.ndarray:
    effects = np.zeros((len(names), len(explanation.rule.classes)))
    for item in explanation.evidence:
        effects[names.index(item.name)] += item.effects
    # Scaled so that, with two classes, a step of one in the score is a distance of one.
    return np.sqrt(2) * (effects - effects.mean(axis=1, keepdims=True)).ravel()


def _related(one: Case, other: Case) -> bool:
    same_patient = one.patient and other.patient and patient_key(one.patient) == patient_key(other.patient)
    return bool(same_patient) or one.path.resolve() == other.path.resolve()


def _in_words(item: Evidence) -> str:
    return mark_in_words(item.concept.mark) if item.concept else value_in_words(item)
