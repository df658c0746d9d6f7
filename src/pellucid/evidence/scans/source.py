"""A gauge as a source of evidence: it remembers what the training scans were like, and refuses others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.drawings import Drawing
from pellucid.core.errors import InputError
from pellucid.core.places import Picture, Place
from pellucid.core.variables import Variable
from pellucid.evidence.observing import Observer
from pellucid.evidence.scans.audits import STEADINESS
from pellucid.evidence.scans.border_audit import BORDER
from pellucid.evidence.scans.forms import INVERTED, ScanForm
from pellucid.evidence.scans.gauge import Gauge, form_of
from pellucid.evidence.scans.pictures import scan_picture
from pellucid.evidence.scans.view import Region
from pellucid.evidence.source import Audit, Reading, Source
from pellucid.evidence.subject import Subject
from pellucid.runtime.runner import Measurement
from pellucid.validation.familiarity import Familiarity, fit_familiarity
from pellucid.validation.folds import Fold
from pellucid.validation.scaling import Scaling
from pellucid.writing.container import Stored, prefixed, under

_NO_LUNGS = "No lungs were found, so nothing was measured in them."
_UNMEASURED = "Some findings could not be measured in this scan, and count as their training averages."
_LUNG_HIDDEN = "Its window hides the lung, so no finding could be measured. Export it in a lung window."
_OTHER_WINDOW = (
    "Its grey levels are spread unlike the training scans', as when a scan is exported in another window, so the "
    "decision should not be relied on."
)


@dataclass(frozen=True, eq=False)
class ScanSource(Source):
    gauge: Gauge
    form: ScanForm  # of the training scans: one slice if all were, and coloured if any was
    knows_lone_slices: bool
    names: tuple[str, ...]
    scaling: Scaling
    familiarity: Familiarity | None  # None until `familiar_with`
    windows: Familiarity | None  # of 8-bit scans
    knows_lungless: bool = False  # some training scans showed no lungs
    _positions: dict[ScanForm, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def head_sizes(self) -> tuple[int, ...] | None:
        return self.gauge.head_sizes

    @property
    def variables(self) -> tuple[Variable, ...]:
        catalogue = {variable.name: variable for variable in self.gauge.variables(self.form)}
        return tuple(catalogue[name] for name in self.names)

    @property
    def observer(self) -> Observer:
        return self.gauge.observer

    @property
    def account(self) -> str:
        return f"{len(self.names)} {self.gauge.values_in_words} were computed in {self.region_in_words}."

    @property
    def region_in_words(self) -> str:
        if self.form.found is Region.LUNGS:
            return "the lungs, which were found automatically where no mask was given"
        return "each case's given outline" if self.form.found is Region.MASK else "the whole image"

    @property
    def follows_outline(self) -> bool:
        return self.gauge.region is Region.MASK

    def familiar_with(self, values: np.ndarray, folds: list[Fold]) -> "ScanSource":
        return replace(self, familiarity=fit_familiarity(self.scaling.apply(values), folds))

    def read(self, case: Case, observed: Measurement) -> Reading:
        form = form_of(observed)
        if form.inverted and self.form.found is Region.LUNGS:
            raise InputError(f"{case.path}: {INVERTED}")
        levels = observed.arrays.get("window")
        window = [_OTHER_WINDOW] if self.windows and levels is not None and self.windows.excess(levels) > 1 else []
        if self.knows_lungless and form.found is Region.WHOLE and not self._objection(form):
            return Reading(np.full(len(self.names), np.nan), notes=observed.notes, doubts=(_NO_LUNGS, *window))
        if form not in self._positions:
            if objection := self.gauge.objection(form) or self._objection(form):
                raise InputError(f"{case.path}: {objection}")
            self._positions[form] = self._positions_in(form, case)
        values = observed.arrays["values"][self._positions[form]]
        assert self.familiarity is not None
        doubts = [self.familiarity.doubt(self.scaling.apply(values))]
        if np.isnan(values).any():
            hidden = form.found is Region.LUNGS and np.isnan(values).all()
            doubts.append(_LUNG_HIDDEN if hidden else _UNMEASURED)
        return Reading(values, notes=observed.notes, doubts=(*filter(None, doubts), *window))

    def _positions_in(self, form: ScanForm, case: Case) -> np.ndarray:
        position = {variable.name: at for at, variable in enumerate(self.gauge.variables(form))}
        if missing := [name for name in self.names if name not in position]:
            raise InputError(
                f"{case.path}: the model reads {missing[0]}, which this case does not have: its regions are "
                f"{', '.join(form.region_names)}. Give a mask like those of the training cases, or see --rois."
            )
        return np.array([position[name] for name in self.names])

    def _objection(self, found: ScanForm) -> str:
        if found.scale.intensity is not self.form.scale.intensity:
            return (
                f"it holds {found.scale}, and the model was trained on {self.form.scale}. Convert it to those "
                "units or, if it is in them already, say so with --intensity."
            )
        if found.scale.millimetres and not self.form.scale.millimetres:
            return "it has a spacing, and the model measures in pixels. Train on scans that have a spacing."
        if found.scale != self.form.scale:
            return "its spacing is unknown, and the model measures in millimetres. Give --spacing."
        if found.coloured and not self.form.coloured:
            return "it is a colour picture, and the model was trained on grey scans. Use a concept model."
        if self.form.one_slice and not found.one_slice:
            return "it has several slices, and the model was trained on single ones. Name each file."
        if found.one_slice and not self.knows_lone_slices:
            return "it is one slice, and the model was trained on whole volumes. Give the whole scan."
        return ""

    def locate(self, subject: Subject, observed: Measurement, names: Sequence[str]) -> Mapping[str, Place]:
        return self.gauge.locate(self.gauge.view(subject), names, subject.jobs, subject.every_slice)

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return scan_picture(
            self.gauge.view(subject), [place for place in places if isinstance(place, Drawing)], subject.every_slice
        )

    def audits(self) -> Sequence[Audit]:
        return (STEADINESS, BORDER) if self.follows_outline else (STEADINESS,)

    def stored(self) -> Stored:
        arrays = prefixed("scaling.", vars(self.scaling)) | prefixed("familiarity.", vars(self.familiarity))
        if self.windows:
            arrays |= prefixed("windows.", vars(self.windows))
        facts = {"gauge": self.gauge, "form": self.form, "lone_slices": self.knows_lone_slices, "names": self.names}
        facts["lungless"] = self.knows_lungless
        return Stored(self.gauge.kind, {"version": 1, **msgspec.to_builtins(facts)}, arrays)

    @classmethod
    def restore(cls, gauge: type[Gauge], stored: Stored) -> "ScanSource":
        settings, windows = stored.settings, under("windows.", stored.arrays)
        form = msgspec.convert(settings["form"], ScanForm)
        return cls(
            replace(msgspec.convert(settings["gauge"], gauge), in_pixels=form.scale.is_bare_picture),
            form,
            settings["lone_slices"],
            tuple(settings["names"]),
            Scaling(**under("scaling.", stored.arrays)),
            Familiarity(**under("familiarity.", stored.arrays)),
            Familiarity(**windows) if windows else None,
            settings["lungless"],
        )
