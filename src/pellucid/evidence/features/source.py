"""A feature set as a source of evidence: it remembers what the training images were like, and refuses others."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

import msgspec
import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.forms import Form, Region
from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.core.places import Picture, Place
from pellucid.core.variables import Variable
from pellucid.core.wording import lower_first
from pellucid.evidence.features.audits import STEADINESS
from pellucid.evidence.features.border_audit import BORDER
from pellucid.evidence.features.feature_set import FeatureSet, form_of
from pellucid.evidence.rotation_audit import ROTATION
from pellucid.evidence.source import Audit, Reading, Source
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features
from pellucid.validation.folds import Fold
from pellucid.validation.novelty import Novelty, fit_novelty
from pellucid.validation.scaling import Scaling
from pellucid.writing.container import Stored, optional_part, prefixed

_UNMEASURED = "Some findings could not be measured in this scan, and count as their training averages."
_HIDDEN = "Its window hides the {}, so no finding could be measured. Export it in a window that shows them."
_NOT_FOUND = "No {} were found, so nothing was measured in them."
_OTHER_WINDOW = (
    "Its grey levels are spread unlike the training scans', as when a scan is exported in another window, so the "
    "decision should not be relied on."
)
_ABSENT = -1


@dataclass(frozen=True, eq=False)
class FeatureSource(Source):
    feature_set: FeatureSet
    form: Form  # of the training images: one slice if all were, and coloured if any was
    knows_lone_slices: bool
    names: tuple[str, ...]
    scaling: Scaling | None
    novelty: Novelty | None  # of the scaled values
    windows: Novelty | None  # of 8-bit scans
    knows_empty: bool = False  # in some training scans, nothing was found
    _positions: dict[Form, np.ndarray] = field(default_factory=dict, init=False)

    @property
    def head_sizes(self) -> tuple[int, ...] | None:
        return self.feature_set.head_sizes

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        catalogue = {variable.name: variable for variable in self.feature_set.variables(self.form)}
        return tuple(catalogue[name] for name in self.names)

    @property
    def extractor(self) -> Extractor:
        return self.feature_set.extractor

    @property
    def is_measured(self) -> bool:
        return True

    @property
    def account(self) -> str:
        return f"{len(self.names)} {self.feature_set.values_in_words} were computed in {self.region_in_words}."

    @property
    def region_in_words(self) -> str:
        if self.form.found is Region.FOUND:
            return f"the {self._region_names}, found automatically where no mask was given"
        return "each case's given outline" if self.form.found is Region.MASK else "the whole image"

    @property
    def _region_names(self) -> str:
        return " and ".join(self.form.region_names)

    @property
    def follows_outline(self) -> bool:
        return self.feature_set.region is Region.MASK

    @property
    def reads_photographs(self) -> bool:
        return self.form.photograph

    @property
    def reads_regions(self) -> bool:
        return self.follows_outline or self.form.photograph

    def familiar_with(self, values: np.ndarray, folds: list[Fold]) -> FeatureSource:
        """A photograph's values say less of whether it is familiar than its appearance does, which the model checks."""
        if self.form.photograph:
            return self
        scaling = Scaling.fit(values)
        return replace(self, scaling=scaling, novelty=fit_novelty(scaling.apply(values), folds))

    def read(self, case: Case, features: Features) -> Reading:
        form = form_of(features)
        if features.facts["fault"] and self.form.found is Region.FOUND:
            raise InputError(f"{case.path}: {features.facts['fault']}")
        doubts = list(features.facts["doubts"])
        window = features.arrays.get("window")
        if self.windows and window is not None and self.windows.excess(window) > 1:
            doubts.append(_OTHER_WINDOW)
        if self.knows_empty and form.found is Region.WHOLE and not self._objection(form):
            doubts.insert(0, _NOT_FOUND.format(self._region_names))
            return Reading(np.full(len(self.names), np.nan), notes=features.notes, doubts=tuple(doubts))
        if form not in self._positions:
            self._positions[form] = self._positions_in(form, case)
        positions = self._positions[form]
        given = positions != _ABSENT
        values = np.where(given, features.arrays["values"][positions], np.nan)
        if self.scaling and self.novelty and (doubt := self.novelty.doubt(self.scaling.apply(values))):
            doubts.insert(0, doubt)
        if np.isnan(values[given]).any():
            all_hidden = form.found is Region.FOUND and np.isnan(values).all()
            doubts.append(_HIDDEN.format(self._region_names) if all_hidden else _UNMEASURED)
        lacking = {self.names[at]: self._lacks(self.variables[at], form) for at in np.flatnonzero(~given)}
        return Reading(values, notes=features.notes, doubts=tuple(doubts), doubts_if_used=lacking)

    def _lacks(self, variable: Variable, form: Form) -> str:
        remedy = " Give --spacing." if self.form.scale.millimetres and not form.scale.millimetres else ""
        return (
            f"Its {lower_first(variable.title)} cannot be measured as in the training images, and counts as their "
            f"average.{remedy}"
        )

    def _positions_in(self, form: Form, case: Case) -> np.ndarray:
        """Where each of its variables lies among the values of an image of that form."""
        if objection := self.feature_set.objection(form) or self._objection(form):
            raise InputError(f"{case.path}: {objection}")
        offered = {variable.name: (at, variable) for at, variable in enumerate(self.feature_set.variables(form))}
        positions = np.full(len(self.names), _ABSENT)
        for number, own in enumerate(self.variables):
            at, other = offered.get(own.name, (_ABSENT, own))
            # What is only a rough guess under either intensity cannot be compared across the two.
            if form.scale.intensity is self.form.scale.intensity or (own.priority and other.priority):
                positions[number] = at
        absent = positions == _ABSENT
        if absent.all() or (absent.any() and not self._spans_scales):
            raise InputError(
                f"{case.path}: the model reads {self.names[absent.argmax()]}, which this case does not have: its "
                f"regions are {', '.join(form.region_names)}. Give a mask like those of the training cases, or see "
                "--rois."
            )
        return positions

    @property
    def _spans_scales(self) -> bool:
        return self.feature_set.spans_scales and self.form.found is Region.FOUND

    def _objection(self, found: Form) -> str:
        if found.coloured and not self.form.coloured:
            return "it is a colour picture, and the model was trained on grey scans."
        if self.form.one_slice and not found.one_slice:
            return "it has several slices, and the model was trained on single ones. Name each file."
        if found.one_slice and not self.knows_lone_slices:
            return "it is one slice, and the model was trained on whole volumes. Give the whole scan."
        if found.scale == self.form.scale or self._spans_scales:
            return ""
        if found.scale.intensity is not self.form.scale.intensity:
            return (
                f"it holds {found.scale}, and the model was trained on {self.form.scale}. Convert it to those "
                "units or, if it is in them already, say so with --intensity."
            )
        if found.scale.millimetres:
            return "it has a spacing, and the model measures in pixels. Train on scans that have a spacing."
        return "its spacing is unknown, and the model measures in millimetres. Give --spacing."

    def locate(self, subject: Subject, features: Features, names: Sequence[str]) -> Mapping[str, Place]:
        view = self.feature_set.view(subject)
        offered = {variable.name for variable in self.feature_set.variables(self.feature_set.form(view))}
        wanted = [name for name in names if name in offered]
        return self.feature_set.locate(view, wanted, subject.jobs, subject.every_slice) if wanted else {}

    def picture(self, subject: Subject, places: Sequence[Place]) -> Picture:
        return self.feature_set.view(subject).picture(places, subject.every_slice)

    def audits(self) -> Sequence[Audit]:
        if self.form.photograph:
            return (ROTATION,)
        return (STEADINESS, BORDER) if self.follows_outline else (STEADINESS,)

    def stored(self) -> Stored:
        own = asdict(self.feature_set)
        del own["anatomy"], own["in_pixels"]  # these follow from the model and from the form
        settings = {
            "version": 1,
            "feature_set": own,
            "form": self.form,
            "lone_slices": self.knows_lone_slices,
            "names": self.names,
            "knows_empty": self.knows_empty,
        }
        arrays: dict[str, np.ndarray] = {}
        for name in ("scaling", "novelty", "windows"):
            if part := getattr(self, name):
                arrays |= prefixed(f"{name}.", vars(part))
        return Stored(self.feature_set.kind, msgspec.to_builtins(settings), arrays)

    @classmethod
    def restore(cls, kind: type[FeatureSet], stored: Stored, anatomy: Anatomy) -> FeatureSource:
        settings = stored.settings
        form = msgspec.convert(settings["form"], Form)
        feature_set = msgspec.convert(settings["feature_set"], kind)
        return cls(
            replace(feature_set, anatomy=anatomy, in_pixels=form.scale.is_bare_picture),
            form,
            settings["lone_slices"],
            tuple(settings["names"]),
            optional_part(Scaling, "scaling.", stored.arrays),
            optional_part(Novelty, "novelty.", stored.arrays),
            optional_part(Novelty, "windows.", stored.arrays),
            settings["knows_empty"],
        )
