"""Measuring a cohort with a gauge, and refusing one whose cases were not read alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError
from pellucid.core.images import Intensity
from pellucid.evidence.observing import Observer, keep, observe_all
from pellucid.evidence.scans.forms import INVERTED, ScanForm
from pellucid.evidence.scans.gauge import Gauge, form_of
from pellucid.evidence.scans.source import ScanSource
from pellucid.evidence.scans.view import Region
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.runtime.runner import Measurement, Runner
from pellucid.validation.familiarity import fit_familiarity
from pellucid.validation.folds import Fold
from pellucid.validation.problems import refuse
from pellucid.validation.scaling import Scaling

# Room for what anatomy alone does to a histogram; another window does far more.
_WINDOW_MARGIN = 1.25
_LEAST_SHARE_WITH_LUNGS = 0.9
_MOST_UNEVEN_MASKING = 0.5
_SMALLEST_LUNG_MASK = 0.25  # of the found lungs' usual extent


@dataclass(frozen=True)
class ScanLearner(SourceLearner):
    gauge: Gauge
    by_name: bool
    options: tuple[str, ...] = ("region",)
    in_reserve: bool = False
    read_whole: bool = False

    @property
    def observer(self) -> Observer:
        return self.gauge.observer

    @property
    def follows_outline(self) -> bool:
        return not self.gauge.reads_whole

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted | None:
        source, values = self.measured(cohort, folds, runner)
        if source is None:
            return None
        return Fitted(source, values, finished=partial(source.familiar_with, values, folds), read_whole=self.read_whole)

    def measured(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> tuple[ScanSource | None, np.ndarray]:
        observed = list(observe_all(self.observer, cohort.cases, runner))
        forms = [form_of(item) for item in observed]
        # A few slices of a chest hold no lung. Their values are blanks, rather than the end of the cohort.
        with_lungs = np.array([form.found is Region.LUNGS for form in forms])
        lungless = np.array([form.found is Region.WHOLE for form in forms]) & self.gauge.lungs_in_exports
        if self.gauge.region is Region.AUTO and lungless.any() and with_lungs.mean() < _LEAST_SHARE_WITH_LUNGS:
            if not self.by_name:
                return None, np.empty(0)
            lungless[:] = False
        lungless &= with_lungs.any()
        refuse([f"{cohort.cases[row].path}: {INVERTED}" for row in np.flatnonzero(lungless) if forms[row].inverted])
        rows = np.flatnonzero(~lungless)
        self._require_alike(cohort.take(rows), [forms[row] for row in rows], [observed[row] for row in rows])
        form = replace(
            forms[int(with_lungs.argmax())],
            one_slice=all(form.one_slice for form in forms),
            coloured=any(form.coloured for form in forms),
        )
        names, found = self._shared_columns(form, [forms[row] for row in rows], [observed[row] for row in rows])
        if not names:
            if self.by_name:
                raise InputError(
                    f"These scans, such as {cohort.cases[0].path}, have no {self.gauge.kind} in common. Each needs a "
                    "mask of the same kind, or lungs in a window that shows them. Or give --method contours."
                )
            return None, found
        values = np.full((len(cohort), len(names)), np.nan)
        values[rows] = found
        scaling, windows = Scaling.fit(values), None
        if form.scale.intensity is Intensity.GREY and not self.gauge.maps_grey_levels(form):
            windows = fit_familiarity(np.stack([item.arrays["window"] for item in observed]), folds)
            windows = replace(windows, limit=windows.limit * _WINDOW_MARGIN)
        gauge, lone_slices = (
            replace(self.gauge, region=form.found, in_pixels=form.scale.is_bare_picture),
            any(form.one_slice for form in forms),
        )
        keep(gauge.observer, cohort.cases, observed, runner)
        return ScanSource(gauge, form, lone_slices, names, scaling, None, windows, bool(lungless.any())), values

    def _shared_columns(
        self, form: ScanForm, forms: Sequence[ScanForm], observed: Sequence[Measurement]
    ) -> tuple[tuple[str, ...], np.ndarray]:
        """The variables that every case has, and most have a value for."""
        positions = {each: {item.name: at for at, item in enumerate(self.gauge.variables(each))} for each in set(forms)}
        names = [item.name for item in self.gauge.variables(form) if all(item.name in at for at in positions.values())]
        taken = {each: np.array([at[name] for name in names], dtype=int) for each, at in positions.items()}
        values = np.stack([item.arrays["values"][taken[each]] for item, each in zip(observed, forms, strict=True)])
        kept = np.flatnonzero((np.isnan(values).mean(axis=0) < 0.5) | self.gauge.keeps_every_column)
        return tuple(names[at] for at in kept), values[:, kept]

    def _require_alike(self, cohort: Cohort, forms: Sequence[ScanForm], observed: Sequence[Measurement]) -> None:
        """A difference in how cases were read could pass for a class."""
        objections = ((case, self.gauge.objection(form)) for case, form in zip(cohort.cases, forms, strict=True))
        refuse([f"{case.path}: {objection}" for case, objection in objections if objection])
        _require_one_kind(
            cohort.cases,
            [f"hold {form.scale}" for form in forms],
            "Convert them to one form, or say what they hold with --intensity or --spacing.",
        )
        _require_one_kind(
            cohort.cases,
            ["are read whole" if form.found is Region.WHOLE else "have a mask or lungs" for form in forms],
            "Give every case a mask, or read them all whole with --region whole.",
        )
        masked = np.array([case.mask is not None for case in cohort.cases])
        if forms[0].found is not Region.WHOLE and 0 < masked.sum() < len(masked):
            shares = [masked[cohort.targets == label].mean() for label in np.unique(cohort.targets)]
            extents = np.array([item.facts["extent"] for item in observed])
            small = extents[masked].min() < _SMALLEST_LUNG_MASK * np.median(extents[~masked])
            if small or np.ptp(shares) >= _MOST_UNEVEN_MASKING:
                why = "Some masks are far smaller than lungs" if small else "Having a mask goes with the class"
                _require_one_kind(
                    cohort.cases,
                    ["have a mask" if given else "have lungs that were found" for given in masked],
                    f"{why}, so a model would learn who was outlined. Give every case a mask, or none.",
                )


def _require_one_kind(cases: Sequence[Case], kinds: list[str], remedy: str) -> None:
    counts = Counter(kinds)
    if len(counts) > 1:
        listed = "; ".join(f"{count} {kind}, such as {cases[kinds.index(kind)].path}" for kind, count in counts.items())
        raise InputError(f"The cases are not alike: {listed}. {remedy}")
