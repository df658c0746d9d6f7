"""Concepts in scans: a reader over the cues of a region."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.coding import column_slices, decoded
from pellucid.core.drawings import Drawing
from pellucid.core.errors import InputError
from pellucid.core.places import Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.audits import concept_audit
from pellucid.evidence.concepts.scans.catalogue import cue_names, cues
from pellucid.evidence.concepts.scans.drawing import draw
from pellucid.evidence.concepts.scans.reader import Reader
from pellucid.evidence.measurements.findings import CALCIUM
from pellucid.evidence.observing import Observer
from pellucid.evidence.scans.clipping import Clipping
from pellucid.evidence.scans.forms import ScanForm
from pellucid.evidence.scans.gauge import Gauge
from pellucid.evidence.scans.source import ScanSource
from pellucid.evidence.scans.view import View
from pellucid.evidence.source import Audit, Reading, Source
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement
from pellucid.writing.container import Stored, prefixed, under


@dataclass(frozen=True)
class CueGauge(Gauge):
    kind = "concepts"
    keeps_every_column = True

    def variables(self, form: ScanForm) -> tuple[Variable, ...]:
        return tuple(Variable(name, self.kind) for name in cue_names(form.scale.intensity, form.one_slice))

    def measure(self, view: View, jobs: int) -> np.ndarray:
        return cues(view.volume, view.inside)

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        return name.startswith("calcium.") and clipping.hides(CALCIUM)

    def locate(self, view: View, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]:
        """No cue is shown on its own."""
        return {}


@dataclass(frozen=True, eq=False)
class ScanConcepts(Source):
    cues: ScanSource
    reader: Reader
    concepts: tuple[Variable, ...]

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.concepts

    @property
    def observer(self) -> Observer:
        return self.cues.observer

    @property
    def account(self) -> str:
        return (
            f"The concepts ({', '.join(concept.name for concept in self.concepts)}) were predicted by ridge regression "
            f"from {len(self.cues.names)} cues of shape and intensity in {self.cues.region_in_words}."
        )

    @property
    def follows_outline(self) -> bool:
        return self.cues.follows_outline

    def read(self, case: Case, observed: Measurement) -> Reading:
        found = self.cues.read(case, observed)
        if self.reader.weights[np.isnan(found.values)].any():
            raise InputError(f"{case.path}: its concepts cannot be read. {' '.join(found.notes)}")
        values = decoded(self.concepts, self.reader.read(np.nan_to_num(found.values)[None])[0])
        return Reading(values, notes=found.notes, doubts=found.doubts)

    def locate(self, subject: Subject, observed: Measurement, names: Sequence[str]) -> Mapping[str, Place]:
        view, values = self.cues.gauge.view(subject), self.read(subject.case, observed).values
        return {
            concept.name: draw(
                view.volume, view.inside, self.reader, columns.start + int(values[columns].argmax()), concept.name
            )
            for concept, columns in zip(self.concepts, column_slices(self.concepts), strict=True)
            if concept.name in names
        }

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.cues.picture(subject, places)

    def audits(self) -> Sequence[Audit]:
        return (concept_audit(self.observer, _all_cues), *self.cues.audits())

    def stored(self) -> Stored:
        inner = self.cues.stored()
        settings = {
            "version": 1,
            "reader": "scans",
            "cues": inner.settings,
            "concepts": msgspec.to_builtins(self.concepts),
        }
        return Stored("concepts", settings, prefixed("cues.", inner.arrays) | prefixed("reader.", self.reader.arrays()))

    @classmethod
    def restore(cls, stored: Stored) -> "ScanConcepts":
        return cls(
            ScanSource.restore(CueGauge, Stored("concepts", stored.settings["cues"], under("cues.", stored.arrays))),
            Reader.from_arrays(under("reader.", stored.arrays)),
            msgspec.convert(stored.settings["concepts"], tuple[Variable, ...]),
        )


def _all_cues(observed: Measurement) -> np.ndarray:
    return np.nan_to_num(observed.arrays["values"])
