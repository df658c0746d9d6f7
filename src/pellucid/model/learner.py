"""Fitting sources, and one head over them."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial, reduce

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.errors import InputError
from pellucid.core.explanation import ModelCard
from pellucid.core.variables import Kind
from pellucid.evidence.domain import Domain
from pellucid.evidence.outline_check import OutlineCheck, outline_extractor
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
from pellucid.model.heads import LinearHead
from pellucid.model.selection import has_trend
from pellucid.model.stability import Stability
from pellucid.model.verdicts import against_size, chance_verdict, reserve_verdict
from pellucid.outcomes.outcome import Outcome
from pellucid.runtime.extraction import Extractor, extract_all, remember
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.validation.folds import Fold
from pellucid.validation.roster import Roster

_INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class _Candidate:
    sources: Mapping[str, Fitted]
    cohort: Cohort  # the cases that every source held out
    table: ValueTable
    fitted: FittedHead


@dataclass(frozen=True, eq=False)
class ModelLearner:
    sources: Mapping[str, SourceLearner]  # by kind
    settings: Training
    domain: Domain
    outcome: Outcome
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
        moved = [item.extractor.with_border_moved(way) for item in followers if item.extractor for way in (False, True)]
        self._remember(
            cohort, runner, [self.domain.extractor, *(moved if all(case.mask for case in cohort.cases) else [])]
        )

    def _remember(self, cohort: Cohort, runner: Runner, more: Sequence[Extractor | None]) -> None:
        """A large network's features are too many to hold; they reach the cache in the first fit."""
        extractors = [*(source.extractor for source in self.sources.values()), *more]
        if any(case.mask for case in cohort.cases) and self.settings.preset != "paper":
            extractors.append(outline_extractor(self.photographs))
        remember([item for item in extractors if item and not item.takes_every_core], cohort.cases, runner)

    def fit(self, cohort: Cohort, runner: Runner) -> Classifier:
        folds = self.outcome.folds(cohort, _INNER_FOLDS, self.settings.seed)
        self._remember(cohort, runner, [self.domain.extractor] if self.domain.network else [])
        fitted = {name: found for name, source in self.sources.items() if (found := source.fit(cohort, folds, runner))}
        first = {name: found for name, found in fitted.items() if not self.sources[name].in_reserve}
        # The reserve is all there is where no other source has read the image.
        first = first if any(self.sources[name].reads_images for name in first) else fitted
        unproven = {
            name: note
            for name, found in fitted.items()
            if found.own_scores is not None and (note := chance_verdict(name, found.own_scores, self.outcome, cohort))
        }
        notes = list(unproven.values())
        candidate = self._candidate(first, cohort, folds, unproven)
        if reserve := [name for name in fitted if name not in first and name not in unproven]:
            wider = self._candidate(fitted, cohort, folds, unproven)
            joins, note = reserve_verdict(reserve, wider.fitted, candidate.fitted, self.outcome, candidate.cohort)
            candidate = wider if joins else candidate
            notes.append(note)
        table = candidate.table
        head = candidate.fitted.head
        calibration, rule = self.outcome.link(
            candidate.fitted.out_of_fold,
            candidate.cohort,
            keep_decisions=self._own_layer(candidate.sources) is not None,
        )
        if isinstance(head, LinearHead):
            head = head.counted_from_zero(np.array([table.owners[at].kind is Kind.YES_NO for at in head.columns], bool))
        head = head.calibrated(calibration)
        self.outcome.check_rule(rule, head.class_scores(table.values))
        notes += against_size(candidate.fitted, table, candidate.cohort.groups)
        return Classifier(
            self.domain.fitted(cohort.cases, folds, runner),
            self.outcome,
            tuple(found.finished() if found.finished else found.source for found in candidate.sources.values()),
            head,
            rule,
            _usual_ranges(table),
            cohort.cases[0].image.rois,
            tuple(notes),
            Stability.of(candidate.fitted, table) if candidate.fitted.fold_heads else None,
            card=ModelCard(trained=date.today().isoformat(), as_published=self.settings.preset == "paper"),
            outline_check=self._outline_check(candidate, runner),
        )

    def _outline_check(self, candidate: _Candidate, runner: Runner) -> OutlineCheck | None:
        if not any(found.source.reads_regions for found in candidate.sources.values()):
            return None
        masked = [case for case in candidate.cohort.cases if case.mask]
        return OutlineCheck.fit(
            self.photographs, list(extract_all(outline_extractor(self.photographs), masked, runner))
        )

    def _candidate(
        self, sources: Mapping[str, Fitted], cohort: Cohort, folds: list[Fold], unread: Container[str]
    ) -> _Candidate:
        """The head reads nothing of the `unread` kinds."""
        everyone = np.arange(len(cohort))
        own_rows = [everyone if found.rows is None else found.rows for found in sources.values()]
        rows = reduce(np.intersect1d, own_rows, everyone)
        values = np.hstack(
            [found.values[np.searchsorted(own, rows)] for found, own in zip(sources.values(), own_rows, strict=True)]
        )
        variables = [variable for found in sources.values() for variable in found.source.variables]
        names = [variable.name for variable in variables]
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise InputError(f"Two pieces of evidence are called '{name}'. Rename the column or the region.")
        owners = [variable for variable in variables for _ in range(variable.width)]
        owners = [replace(owner, priority=0) if owner.source in unread else owner for owner in owners]
        held = cohort.take(rows)
        targets = self.outcome.targets(held)
        # What the user named is heard first: each covariate that tells anything, and each of several kinds.
        named = (np.array([owner.name == name for owner in owners]) for name in self._named_columns(sources))
        first_from = [columns for columns in named if has_trend(values[:, columns], self.outcome.responses(targets))]
        if len(self.settings.evidence) > 1:
            first_from[:0] = [np.array([owner.source == kind for owner in owners]) for kind in self.settings.evidence]
        table = ValueTable.of(values, self.outcome, targets, owners, first_from)
        if layer := self._own_layer(sources):
            return _Candidate(sources, held, table, FittedHead(layer, layer.class_scores(table.values), []))
        candidates: Candidates = dense_heads if any(found.read_whole for found in sources.values()) else sparse_heads
        asked = [found.source.head_sizes for name, found in sources.items() if self.sources[name].reads_images]
        # More than the usual count is only for a source that stands alone.
        allowed = [sizes for sizes in asked if sizes and (len(asked) == 1 or sizes[-1] <= COUNTS[-1])]
        if candidates is sparse_heads and allowed:
            candidates = partial(sparse_heads, counts=allowed[0])
        folds = folds if len(held) == len(cohort) else self.outcome.folds(held, _INNER_FOLDS, self.settings.seed)
        return _Candidate(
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


def _usual_ranges(table: ValueTable) -> np.ndarray:
    """(column, class, 2). NaN where a class has only blanks."""
    strata = table.outcome.strata(table.targets)
    by_class = [table.values[strata == label] for label in range(strata.max() + 1)]
    ranges = np.array([np.quantile(values, [0.1, 0.9], axis=0) for values in by_class]).transpose(2, 0, 1)
    for column, label in np.argwhere(np.isnan(ranges[..., 0])):
        if not np.isnan(values := by_class[label][:, column]).all():
            ranges[column, label] = np.nanquantile(values, [0.1, 0.9])
    return ranges
