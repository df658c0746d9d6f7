"""Measuring a cohort with a feature set, and refusing one whose cases were not read alike."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pellucid.anatomy.forms import Form, Region
from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError
from pellucid.evidence.features.feature_set import FeatureSet, form_of
from pellucid.evidence.features.source import FeatureSource
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.runtime.extraction import Extractor, extract_all, keep
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold
from pellucid.validation.novelty import fit_novelty
from pellucid.validation.problems import refuse

# Room for what anatomy alone does to a histogram; another window does far more.
_WINDOW_MARGIN = 1.25
_LEAST_SHARE_FOUND = 0.5
_MOST_UNEVEN_MASKING = 0.5
_SMALLEST_MASK = 0.25  # of the found regions' usual extent


@dataclass(frozen=True)
class FeatureLearner(SourceLearner):
    feature_set: FeatureSet
    by_name: bool
    options: tuple[str, ...] = ("region",)
    in_reserve: bool = False
    read_whole: bool = False

    @property
    def extractor(self) -> Extractor:
        return self.feature_set.extractor

    @property
    def follows_outline(self) -> bool:
        return not (self.feature_set.reads_whole or self.feature_set.anatomy.photographic)

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted | None:
        source, values = self.measured(cohort, folds, runner)
        if source is None:
            return None
        return Fitted(source, values, finished=partial(source.familiar_with, values, folds), read_whole=self.read_whole)

    def measured(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> tuple[FeatureSource | None, np.ndarray]:
        """The source, which is not yet `familiar_with` them, and the cases' values."""
        features = list(extract_all(self.extractor, cohort.cases, runner))
        forms = [form_of(item) for item in features]
        found = np.array([form.found is Region.FOUND for form in forms])
        # A few slices of an organ may show none of it. Their values are blanks, rather than the end of the cohort.
        empty = np.array([form.found is Region.WHOLE for form in forms]) & self.feature_set.finds_in_exports
        if self.feature_set.region is Region.AUTO and empty.any() and found.mean() < _LEAST_SHARE_FOUND:
            if not self.by_name:
                return None, np.empty(0)
            empty[:] = False
        empty &= found.any()
        faults = ((cohort.cases[row], features[row].facts["fault"]) for row in np.flatnonzero(empty))
        refuse([f"{case.path}: {fault}" for case, fault in faults if fault])

        rows = np.flatnonzero(~empty)
        kept_forms = [forms[row] for row in rows]
        kept_features = [features[row] for row in rows]
        self._require_alike(cohort.take(rows), kept_forms, kept_features)
        form = replace(
            forms[int(found.argmax())],
            one_slice=all(form.one_slice for form in forms),
            coloured=any(form.coloured for form in forms),
        )
        names, shared = self._shared_columns(form, kept_forms, kept_features)
        if not names:
            if self.by_name:
                raise InputError(
                    f"These scans, such as {cohort.cases[0].path}, have no {self.feature_set.kind} in common. Each "
                    "needs a mask of the same kind, or a window that shows what is to be measured. Or give --evidence "
                    "contours."
                )
            return None, shared
        values = np.full((len(cohort), len(names)), np.nan)
        values[rows] = shared

        windows = None
        if all("window" in item.arrays for item in features):
            windows = fit_novelty(np.stack([item.arrays["window"] for item in features]), folds, _WINDOW_MARGIN)
        feature_set = replace(self.feature_set, region=form.found, in_pixels=form.scale.is_bare_picture)
        keep(feature_set.extractor, cohort.cases, features, runner)
        lone_slices = any(form.one_slice for form in forms)
        return FeatureSource(feature_set, form, lone_slices, names, None, None, windows, bool(empty.any())), values

    def _shared_columns(
        self, form: Form, forms: Sequence[Form], features: Sequence[Features]
    ) -> tuple[tuple[str, ...], np.ndarray]:
        """The variables that every case has, and most have a value for."""
        positions = {
            each: {item.name: at for at, item in enumerate(self.feature_set.variables(each))} for each in set(forms)
        }
        names = [
            item.name for item in self.feature_set.variables(form) if all(item.name in at for at in positions.values())
        ]
        taken = {each: np.array([at[name] for name in names], dtype=int) for each, at in positions.items()}
        values = np.stack([item.arrays["values"][taken[each]] for item, each in zip(features, forms, strict=True)])
        kept = np.flatnonzero((np.isnan(values).mean(axis=0) < 0.5) | self.feature_set.keeps_every_column)
        return tuple(names[at] for at in kept), values[:, kept]

    def _require_alike(self, cohort: Cohort, forms: Sequence[Form], features: Sequence[Features]) -> None:
        """A difference in how cases were read could pass for a class."""
        objections = ((case, self.feature_set.objection(form)) for case, form in zip(cohort.cases, forms, strict=True))
        refuse([f"{case.path}: {objection}" for case, objection in objections if objection])
        if forms[0].photograph:
            return  # a size that only some have is left out, since it could tell which clinic they came from
        _require_one_kind(
            cohort.cases,
            [f"hold {form.scale}" for form in forms],
            "Convert them to one form, or say what they hold with --intensity or --spacing.",
        )
        _require_one_kind(
            cohort.cases,
            ["are read whole" if form.found is Region.WHOLE else "have a region" for form in forms],
            "Give every case a mask, or read them all whole with --region whole.",
        )
        masked = np.array([case.mask is not None for case in cohort.cases])
        if forms[0].found is not Region.WHOLE and 0 < masked.sum() < len(masked):
            shares = [masked[cohort.targets == label].mean() for label in np.unique(cohort.targets)]
            extents = np.array([item.facts["extent"] for item in features])
            small = extents[masked].min() < _SMALLEST_MASK * np.median(extents[~masked])
            if small or np.ptp(shares) >= _MOST_UNEVEN_MASKING:
                found = self.feature_set.anatomy.region_name or "regions"
                why = f"Some masks are far smaller than {found}" if small else "Having a mask goes with the class"
                _require_one_kind(
                    cohort.cases,
                    ["have a mask" if given else f"have {found} that were found" for given in masked],
                    f"{why}, so a model would learn who was outlined. Give every case a mask, or none.",
                )


def _require_one_kind(cases: Sequence[Case], kinds: list[str], remedy: str) -> None:
    counts = Counter(kinds)
    if len(counts) > 1:
        listed = "; ".join(f"{count} {kind}, such as {cases[kinds.index(kind)].path}" for kind, count in counts.items())
        raise InputError(f"The cases are not alike: {listed}. {remedy}")
