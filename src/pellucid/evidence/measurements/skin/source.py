"""A skin lesion's measurements as a source of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.places import Picture, Place
from pellucid.core.regions import LESION
from pellucid.core.variables import Variable
from pellucid.evidence.measurements.skin.catalogue import LONG_AXIS, SCALE_FREE, measure
from pellucid.evidence.measurements.skin.marks import Marked
from pellucid.evidence.observing import Observer, observe_all
from pellucid.evidence.skin.turning import ROTATION
from pellucid.evidence.skin.view import skin_view
from pellucid.evidence.source import Audit, Fitted, Reading, Source, SourceLearner
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement, Runner
from pellucid.validation.folds import Fold
from pellucid.writing.container import Stored

# Measurements take the places in a head that concepts leave, as even a weak concept tells more.
_BESIDE_CONCEPTS = 0.005
_QUANTITIES = {quantity.name: quantity for quantity in (*SCALE_FREE, LONG_AXIS)}
_NO_SCALE = "Its scale is not known, so its size counts as the training average. Give --spacing."


def _marked(subject: Subject) -> dict[str, Marked]:
    view = subject.once(skin_view)
    return measure(view.closeup, view.pixel_mm)


def _observe(subject: Subject) -> Measurement:
    values = {name: float(marked.value) for name, marked in subject.once(_marked).items()}
    return Measurement({}, subject.photo.notes, {"values": values, "doubts": subject.once(skin_view).doubts})


_OBSERVER = Observer("skin measurements", _observe)


@dataclass(frozen=True)
class SkinMeasurements(Source):
    names: tuple[str, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(
            replace(_QUANTITIES[name].variable(LESION), plainness=_BESIDE_CONCEPTS, is_size=name == LONG_AXIS.name)
            for name in self.names
        )

    @property
    def observer(self) -> Observer:
        return _OBSERVER

    @property
    def reads_lesions(self) -> bool:
        return True

    @property
    def account(self) -> str:
        return (
            f"{len(self.names)} measurements of asymmetry, border and colour were computed from each lesion's outline."
        )

    def read(self, case: Case, observed: Measurement) -> Reading:
        values = np.array([observed.facts["values"].get(name, np.nan) for name in self.names])
        notes = (*observed.notes, _NO_SCALE) if np.isnan(values).any() else observed.notes
        return Reading(values, notes=notes, doubts=tuple(observed.facts["doubts"]))

    def locate(self, subject: Subject, observed: Measurement, names: Sequence[str]) -> Mapping[str, Place]:
        closeup, marks = subject.once(skin_view).closeup, subject.once(_marked)
        return {
            f"{LESION}.{name}": marked.drawing(closeup) for name, marked in marks.items() if f"{LESION}.{name}" in names
        }

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return subject.once(skin_view).picture()

    def audits(self) -> Sequence[Audit]:
        return (ROTATION,)

    def stored(self) -> Stored:
        return Stored("measurements", {"version": 1, "of": "skin", **msgspec.to_builtins(self)})

    @classmethod
    def restore(cls, stored: Stored) -> "SkinMeasurements":
        return msgspec.convert(stored.settings, cls)


@dataclass(frozen=True)
class SkinLearner(SourceLearner):
    @property
    def observer(self) -> Observer:
        return _OBSERVER

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        found = [item.facts["values"] for item in observe_all(self.observer, cohort.cases, runner)]
        # A size that only some cases have could tell which clinic they came from.
        names = tuple(name for name in _QUANTITIES if all(name in values for values in found))
        return Fitted(SkinMeasurements(names), np.array([[values[name] for name in names] for values in found]))
