"""What a kind of evidence computes from an image. It needs no fitting."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import msgspec
import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import OTHER
from pellucid.anatomy.clipping import Clipping
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.scan_view import whole_view
from pellucid.anatomy.view import View
from pellucid.core.drawings import Drawing
from pellucid.core.errors import InputError, UsageError
from pellucid.core.images import Intensity
from pellucid.core.variables import Variable
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features
from pellucid.settings.training import Training


@dataclass(frozen=True)
class FeatureSet(ABC):
    kind: ClassVar[str]
    values_in_words: ClassVar[str] = "values"
    head_sizes: ClassVar[tuple[int, ...] | None] = None
    keeps_every_column: ClassVar[bool] = False  # even one that most training cases lack
    anatomy: Anatomy = OTHER
    region: Region = Region.AUTO
    finds_in_exports: bool = False  # whether to look for the anatomy's region in an 8-bit scan too
    in_pixels: bool = field(default=False, kw_only=True)  # as for pictures, even where a file has a spacing

    @abstractmethod
    def variables(self, form: Form) -> tuple[Variable, ...]: ...

    @abstractmethod
    def measure(self, view: Any, jobs: int) -> np.ndarray:
        """One value for each variable, from its own `view`, and the same for any number of threads."""

    def locate(self, view: Any, names: Sequence[str], jobs: int, every_slice: bool) -> Mapping[str, Drawing]:
        return {}

    @property
    def reads_whole(self) -> bool:
        return self.region is Region.WHOLE

    @property
    def spans_scales(self) -> bool:
        """Whether a value means the same in any image that has it, whatever its window, units or spacing."""
        return False

    @property
    def cache_key(self) -> str:
        return f"{self.kind} {self.anatomy} {self.reads_whole} {self.finds_in_exports} {self.in_pixels}"

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self.cache_key, self._extract)

    def view(self, subject: Subject) -> View:
        if self.in_pixels:
            subject = subject.once(Subject.without_spacing)
        passed_over = subject.volume.intensity is Intensity.GREY and not (self.finds_in_exports or subject.regions)
        return subject.once(whole_view if self.reads_whole or passed_over else self.anatomy.scan_view)

    def is_hidden(self, name: str, clipping: Clipping) -> bool:
        """Whether this variable cannot be known in a scan that is clipped so."""
        return self.anatomy.is_hidden(name, clipping)

    def notes(self, view: View) -> tuple[str, ...]:
        return view.notes

    def form(self, view: View) -> Form:
        return view.form

    def objection(self, form: Form) -> str:
        """Why a case that was read in this region will not do, or nothing."""
        if self.region is Region.MASK and not form.masked:
            return "a mask is needed, and none was given. Give --mask, or a 'mask' column."
        if self.region is Region.FOUND and form.found is Region.WHOLE:
            return (
                f"the {self.anatomy.region_name or 'regions'} are needed, and none were found in this scan, which "
                f"holds {form.scale}. Give one of {self.anatomy.shows}, or a mask."
            )
        return ""

    def _extract(self, subject: Subject) -> Features:
        view = self.view(subject)
        form = self.form(view)
        try:
            arrays = {"values": self.measure(view, subject.jobs)}
        except InputError as error:
            raise InputError(f"{subject.case.path}: {error}") from error
        if not self.spans_scales and (window := view.window) is not None:
            arrays["window"] = window
        notes = list(self.notes(view))
        if view.clipping:
            hidden = [self.is_hidden(variable.name, view.clipping) for variable in self.variables(form)]
            arrays["values"] = np.where(hidden, np.nan, arrays["values"])
            notes += [str(view.clipping)] if any(hidden) else []
        if subject.case.mask and self.reads_whole:
            notes.append("The mask was not used: this model reads whole images.")
        facts = {"form": msgspec.to_builtins(form), "extent": view.extent, "doubts": view.doubts, "fault": view.fault}
        return Features(arrays, tuple(notes), facts)


def region_asked(settings: Training, anatomy: Anatomy) -> Region:
    if settings.region == anatomy.region_name:
        return Region.FOUND
    if settings.region not in list(Region):
        raise UsageError(f"--region {settings.region} does not go with the anatomy '{anatomy.name}'. Leave it out.")
    return Region(settings.region)


def form_of(features: Features) -> Form:
    return msgspec.convert(features.facts["form"], Form)
