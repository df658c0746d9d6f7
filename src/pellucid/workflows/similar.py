"""The cases of a sheet whose evidence is most like that of another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.errors import InputError
from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.tables import Table
from pellucid.core.wording import mark_in_words
from pellucid.model.classifier import Classifier
from pellucid.reading.subject import Subject
from pellucid.report.case_page import Similar
from pellucid.report.narrative import value_in_words
from pellucid.report.viewer import thumbnail
from pellucid.runtime.runner import Runner
from pellucid.validation.identity import patient_key
from pellucid.validation.inspection import Inspected, Inspection, inspect_cases, readable
from pellucid.validation.likeness import alike_pairs, thumbnails_agree
from pellucid.validation.summary import separate

_SHOWN_CASES = 5
_SHOWN_VALUES = 3
_NOTE = (
    "The distance is between the two cases' contributions to the score, so evidence counts as much as the model "
    "weighs it. The case itself, its copies, and others of its patient, are left out."
)


@dataclass(frozen=True, eq=False)
class Archive:
    cases: Sequence[Case]
    explanations: Sequence[Explanation]
    names: Sequence[str]
    places: np.ndarray  # a row a case
    seen: Inspected
    classifier: Classifier

    @classmethod
    def of(cls, classifier: Classifier, cohort: Cohort, runner: Runner) -> Archive:
        if not any(case.label_in_words for case in cohort.cases):
            raise InputError("--similar: none of its cases has a label. Name a sheet with a 'label' column.")
        cohort, explanations, _ = separate(cohort, list(classifier.predict(cohort.cases, runner)))
        names = [variable.name for variable in classifier.explainer.listed]
        places = np.array([_place(said, names) for said in explanations])
        return cls(cohort.cases, explanations, names, places, readable(inspect_cases(cohort.cases, runner)), classifier)

    def nearest(self, case: Case, explanation: Explanation, runner: Runner) -> Similar:
        (own,) = inspect_cases([case], runner.alone())
        distances = np.linalg.norm(self.places - _place(explanation, self.names), axis=1)
        weightiest = sorted(explanation.contributions, key=lambda part: -abs(part.contribution))
        shown = list({part.name: part.evidence for part in weightiest}.values())[:_SHOWN_VALUES]
        rows = []
        pictures = []
        for row in np.argsort(distances, kind="stable"):
            other = self.cases[row]
            seen = {item.name: item for item in self.explanations[row].evidence}
            if not (_related(case, other) or _is_copy(own, self.seen.get(row))):
                values = (_in_words(seen[item.name]) if item.name in seen else "" for item in shown)
                rows.append((other.id, other.label_in_words or "", float(distances[row]), *values))
                subject = Subject(self.classifier.with_own_rois(other), device=runner.device)
                pictures.append(thumbnail(self.classifier.explain(subject, runner).picture))
            if len(rows) == _SHOWN_CASES:
                break
        columns = ("Case", "Label", "Distance", *(item.variable.title for item in shown))
        return Similar(Table("The most similar cases", columns, tuple(rows), _NOTE), pictures)


def _place(explanation: Explanation, names: Sequence[str]) -> np.ndarray:
    effects = np.zeros((len(names), len(explanation.rule.sides)))
    for item in explanation.evidence:
        effects[names.index(item.name)] += item.effects
    # Scaled so that, with two classes, a step of one in the score is a distance of one.
    return np.sqrt(2) * (effects - effects.mean(axis=1, keepdims=True)).ravel()


def _related(one: Case, other: Case) -> bool:
    same_patient = one.patient and other.patient and patient_key(one.patient) == patient_key(other.patient)
    return bool(same_patient) or one.path.resolve() == other.path.resolve()


def _is_copy(one: Inspection | Failure, other: Inspection | None) -> bool:
    if isinstance(one, Failure) or other is None:
        return False
    is_alike = any(alike_pairs([one.texture], [other.texture])) and thumbnails_agree(one.thumbnail, other.thumbnail)
    return one.content == other.content or is_alike


def _in_words(item: Evidence) -> str:
    return mark_in_words(item.concept.mark) if item.concept else value_in_words(item)
