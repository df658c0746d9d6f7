"""What a kind of evidence computes from a scan. It needs no fitting."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import msgspec
import numpy as np

from pellucid.core.drawings import Drawing
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.core.variables import Variable
from pellucid.evidence.observing import Observer
from pellucid.evidence.outlines import count_lesions
from pellucid.evidence.scans.clipping import Clipping, clipping_of
from pellucid.evidence.scans.forms import ScanForm
from pellucid.evidence.scans.grey import window_signature
from pellucid.evidence.scans.view import Region, View, focused_view, whole_view
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement


@dataclass(frozen=True)
class Gauge(ABC):
    kind: ClassVar[str]
    values_in_words: ClassVar[str] = "values"
    head_sizes: ClassVar[tuple[int, ...] | None] = None
    keeps_every_column: ClassVar[bool] = False  # even one that most training cases lack
    region: Region = Region.AUTO
    lungs_in_exports: bool = False  # whether to look for lungs in an 8-bit scan too
    in_pixels: bool = field(default=False, kw_only=True)  # as for pictures, even where a file has a spacing

    @abstractmethod
    def variables(self, form: ScanForm) -> tuple[Variable, ...]: ...

    @abstractmethod
    def measure(self, view: View, jobs: int) -> np.ndarray:
        """One value for each variable, the same for any number of threads."""

    @abstractmethod
    def locate(self, view: View, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]: ...

    @property
    def reads_whole(self) -> bool:
        return self.region is Region.WHOLE

    @property
    def cache_key(self) -> str:
        return f"{self.kind} {self.reads_whole} {self.lungs_in_exports} {self.in_pixels}"

    @property
    def observer(self) -> Observer:
        return Observer(self.cache_key, self._observe)

    def view(self, subject: Subject) -> View:
        if self.in_pixels:
            subject = subject.once(Subject.without_spacing)
        passed_over = subject.volume.intensity is Intensity.GREY and not (self.lungs_in_exports or subject.regions)
        return subject.once(whole_view if self.reads_whole or passed_over else focused_view)

    def maps_grey_levels(self, form: ScanForm) -> bool:
        """Whether its values stay the same when a scan is exported in another window."""
        return False

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        """Whether this variable cannot be known in a scan that is clipped so."""
        return False

    def notes(self, view: View) -> tuple[str, ...]:
        """What a reader must know of how this scan was measured."""
        return ()

    def form(self, view: View) -> ScanForm:
        return ScanForm.of(view)

    def objection(self, form: ScanForm) -> str:
        """Why a case that was read in this region will not do, or nothing."""
        if self.region is Region.MASK and not form.masked:
            return "a mask is needed, and none was given. Give --mask, or a 'mask' column."
        if self.region is Region.LUNGS and form.found is Region.WHOLE:
            return (
                f"the lungs are needed, and none were found in this scan, which holds {form.scale}. Give a CT of "
                "the chest, or a mask."
            )
        return ""

    def _observe(self, subject: Subject) -> Measurement:
        view = self.view(subject)
        try:
            arrays = {"values": self.measure(view, subject.jobs)}
        except InputError as error:
            raise InputError(f"{subject.case.path}: {error}") from error
        if view.volume.intensity is Intensity.GREY:
            arrays["window"] = window_signature(view.volume.voxels)
        notes = (*view.volume.notes, *self.notes(view))
        if clipping := clipping_of(view):
            hidden = [self.is_hidden(variable.name, clipping) for variable in self.variables(self.form(view))]
            arrays["values"] = np.where(hidden, np.nan, arrays["values"])
            notes = (*notes, str(clipping)) if any(hidden) else notes
        if subject.case.mask and self.reads_whole:
            notes = (*notes, "The mask was not used: this model reads whole images.")
        extent = np.count_nonzero(view.regions.union) / view.volume.voxels.size if view.regions else 1.0
        facts = {"form": msgspec.to_builtins(self.form(view)), "extent": float(extent)}
        if view.found is Region.MASK and not subject.changed:
            facts["lesions"] = subject.once(count_lesions, False)
        return Measurement(arrays, notes, facts)


def form_of(observed: Measurement) -> ScanForm:
    return msgspec.convert(observed.facts["form"], ScanForm)
