"""An anatomy's measurements, as a feature set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.view import View
from pellucid.core.drawings import Drawing
from pellucid.core.variables import Variable
from pellucid.evidence.features.feature_set import FeatureSet
from pellucid.reading.subject import Subject


@dataclass(frozen=True)
class Measurements(FeatureSet):
    kind = "measurements"
    values_in_words = "measurements with fixed definitions"
    finds_in_exports: bool = True

    @property
    def spans_scales(self) -> bool:
        return self.anatomy.spans_scales

    def view(self, subject: Subject) -> View:
        return subject.once(self.anatomy.photo_view) if self.anatomy.photographic else super().view(subject)

    def variables(self, form: Form) -> tuple[Variable, ...]:
        return self.anatomy.variables(form)

    def measure(self, view: View, jobs: int) -> np.ndarray:
        return np.empty(0) if view.form.found is Region.WHOLE else self.anatomy.measure(view, jobs)

    def notes(self, view: View) -> tuple[str, ...]:
        return (*view.notes, *self.anatomy.notes(view))

    def locate(self, view: View, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]:
        return self.anatomy.draw(view, names)
