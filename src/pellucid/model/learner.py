"""Fitting sources, and one head over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial, reduce

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import ModelCard
from pellucid.core.variables import Kind
from pellucid.evidence.observing import Observer, observe_all, remember
from pellucid.evidence.outlines import OutlineCheck, outline_observer
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.model.classifier import Classifier
from pellucid.model.fitting import (
    COUNTS,
    Candidates,
    FittedHead,
    ValueTable,
    dense_heads,
    fit_head,
    sparse_heads,
    tree_heads,
)
from pellucid.model.heads import Head, LinearHead
from pellucid.model.selection import has_trend
from pellucid.model.stability import Stability
from pellucid.model.verdicts import against_size, reserve_verdict
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.validation.calibration import Calibration, calibrate, check_positives
from pellucid.validation.folds import Fold, grouped_folds
from pellucid.validation.roster import Roster

_INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class _Attempt:
    sources: Mapping[str, Fitted]
    cohort: Cohort  # the cases that every source held out
    table: ValueTable
    fitted: FittedHead


@dataclass(frozen=True, eq=False)
class ModelLearner:
    sources: Mapping[str, SourceLearner]  # by kind
    settings: Training
    photographs: bool = False

    @property
    def black_box(self) -> bool:
        return False

    @property
    def rosters(self) -> tuple[Roster, ...]:
        return tuple(roster for source in self.sources.values() for roster in source.rosters)

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        """Each case will be decided too, so its border is moved while its files are open."""
        followers = (source for source in self.sources.values() if source.follows_outline and not source.in_reserve)
        moved = [item.observer.with_border_moved(way) for item in followers if item.observer for way in (False, True)]
        self._remember(cohort, runner, moved if all(case.mask for case in cohort.cases) else [])

    def _remember(self, cohort: Cohort, runner: Runner, more: Sequence[Observer] = ()) -> None:
        """A large network's features are too many to hold; they reach the cache in the first fit."""
        observers = [source.observer for source in self.sources.values()]
        if any(case.mask for case in cohort.cases) and self.settings.preset != "paper":
            observers.append(outline_observer(self.photographs))
        remember([*(item for item in observers if item and not item.takes_every_core), *more], cohort.cases, runner)

    def fit(self, cohort: Cohort, runner: Runner) -> Classifier:
        folds = grouped_folds(cohort, _INNER_FOLDS, self.settings.seed)
        if self.settings.sensitivity is not None:
            check_positives(int((cohort.targets == 1).sum()), self.settings.sensitivity)
        self._remember(cohort, runner)
        fitted = {name: found for name, source in self.sources.items() if (found := source.fit(cohort, folds, runner))}
        first = {name: found for name, found in fitted.items() if not self.sources[name].in_reserve}
        # The reserve is all there is where no other source has read the image.
        first = first if any(self.sources[name].reads_images for name in first) else fitted
        attempt, notes = self._attempt(first, cohort, folds), []
        if reserve := [name for name in fitted if name not in first]:
            wider = self._attempt(fitted, cohort, folds)
            joins, note = reserve_verdict(reserve, wider.fitted, attempt.fitted, attempt.cohort)
            attempt, notes = wider if joins else attempt, [note]
        table, head = attempt.table, attempt.fitted.head
        calibration, rule = self._calibrated(attempt)
        if isinstance(head, LinearHead):
            head = head.counted_from_zero(np.array([table.owners[at].kind is Kind.YES_NO for at in head.columns], bool))
        head = head.calibrated(calibration)
        self._check_threshold(head, rule, table)
        notes += against_size(attempt.fitted, table, attempt.cohort)
        return Classifier(
            tuple(found.finished() if found.finished else found.source for found in attempt.sources.values()),
            head,
            rule,
            _usual_ranges(table),
            cohort.cases[0].rois,
            tuple(notes),
            Stability.of(attempt.fitted, table) if attempt.fitted.fold_heads else None,
            card=ModelCard(trained=date.today().isoformat(), as_published=self.settings.preset == "paper"),
            outline_check=self._outline_check(attempt, runner),
        )

    def _outline_check(self, attempt: _Attempt, runner: Runner) -> OutlineCheck | None:
        if not any(found.source.follows_outline or found.source.reads_lesions for found in attempt.sources.values()):
            return None
        masked = [case for case in attempt.cohort.cases if case.mask]
        return OutlineCheck.fit(self.photographs, list(observe_all(outline_observer(self.photographs), masked, runner)))

    def _attempt(self, sources: Mapping[str, Fitted], cohort: Cohort, folds: list[Fold]) -> _Attempt:
        everyone = np.arange(len(cohort))
        own_rows = [everyone if found.rows is None else found.rows for found in sources.values()]
        rows = reduce(np.intersect1d, own_rows, everyone)
        values = np.hstack(
            [found.values[np.searchsorted(own, rows)] for found, own in zip(sources.values(), own_rows, strict=True)]
        )
        variables = [variable for found in sources.values() for variable in found.source.variables]
        names = [variable.name for variable in variables]
        for name in (name for name in set(names) if len(set(names)) < len(names) and names.count(name) > 1):
            raise InputError(f"Two pieces of evidence are called '{name}'. Rename the column or the region.")
        owners, held = [variable for variable in variables for _ in range(variable.width)], cohort.take(rows)
        # What the user named is heard first: each covariate that tells anything, and each of several kinds.
        named = (np.array([owner.name == name for owner in owners]) for name in self._named_columns(sources))
        first_from = [columns for columns in named if has_trend(values[:, columns], held.targets)]
        if len(self.settings.kinds) > 1:
            first_from[:0] = [np.array([owner.source == kind for owner in owners]) for kind in self.settings.kinds]
        table = ValueTable.of(values, held.targets, owners, first_from)
        if layer := self._own_layer(sources):
            return _Attempt(sources, held, table, FittedHead(layer, layer.class_scores(table.values), []))
        candidates: Candidates = dense_heads if any(found.read_whole for found in sources.values()) else sparse_heads
        asked = [found.source.head_sizes for name, found in sources.items() if self.sources[name].reads_images]
        # More than the usual count is only for a source that stands alone.
        allowed = [sizes for sizes in asked if sizes and (len(asked) == 1 or sizes[-1] <= COUNTS[-1])]
        if candidates is sparse_heads and allowed:
            candidates = partial(sparse_heads, counts=allowed[0])
        folds = folds if len(held) == len(cohort) else grouped_folds(held, _INNER_FOLDS, self.settings.seed)
        return _Attempt(
            sources, held, table, fit_head(tree_heads if self.settings.head == "tree" else candidates, table, folds)
        )

    def _named_columns(self, sources: Mapping[str, Fitted]) -> list[str]:
        return [column for found in sources.values() for column in found.source.sheet_columns]

    def _own_layer(self, sources: Mapping[str, Fitted]) -> LinearHead | None:
        """A layer that was trained with a lone source stands as the head."""
        first, *others = sources.values()
        if first.layer is None or others or self.settings.head == "tree":
            return None
        return LinearHead.of_layer(first.layer.weights, first.layer.bias)

    def _calibrated(self, attempt: _Attempt) -> tuple[Calibration, DecisionRule]:
        sensitivity, cohort = self.settings.sensitivity, attempt.cohort
        calibration, rule = calibrate(attempt.fitted.out_of_fold, cohort.targets, cohort.classes, sensitivity)
        if self._own_layer(attempt.sources) and sensitivity is None:  # its decisions stay its own
            shifts = calibration.offsets - calibration.offsets[0]
            rule = (
                replace(rule, threshold=float(shifts[1]))
                if rule.positive
                else replace(rule, log_priors=tuple(shifts.tolist()))
            )
        return calibration, rule

    def _check_threshold(self, head: Head, rule: DecisionRule, table: ValueTable) -> None:
        if self.settings.sensitivity is not None and rule.choose(head.class_scores(table.values)).all():
            raise UsageError(
                f"--sensitivity {self.settings.sensitivity:g}: no threshold finds that share and still parts the "
                f"classes, so every case would be called {rule.positive}. Ask for less, or use --head linear."
            )


def _usual_ranges(table: ValueTable) -> np.ndarray:
    """(column, class, 2). NaN where a class has only blanks."""
    by_class = [table.values[table.targets == label] for label in range(table.targets.max() + 1)]
    ranges = np.array([np.quantile(values, [0.1, 0.9], axis=0) for values in by_class]).transpose(2, 0, 1)
    for column, label in np.argwhere(np.isnan(ranges[..., 0])):
        if not np.isnan(values := by_class[label][:, column]).all():
            ranges[column, label] = np.nanquantile(values, [0.1, 0.9])
    return ranges
