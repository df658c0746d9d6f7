"""Fitting sources, and one head over them."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial, reduce

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Cohort
from pellucid.core.decision import Rule
from pellucid.core.errors import InputError
from pellucid.core.explanation import ModelCard
from pellucid.core.variables import Kind
from pellucid.model.changes import Change, find_changes, with_changes
from pellucid.model.classifier import Classifier
from pellucid.model.fitting import (
    COUNTS,
    TREE_DEPTHS,
    Candidates,
    FittedHead,
    ValueTable,
    dense_heads,
    fit_head,
    sparse_heads,
    tree_heads,
)
from pellucid.model.heads import LinearHead
from pellucid.model.image_learner import ImageLearner, Part
from pellucid.model.images import ImageModel
from pellucid.model.ratios import weight_intervals
from pellucid.model.record import Fit, Record
from pellucid.model.selection import has_trend
from pellucid.model.stability import Stability
from pellucid.model.verdicts import against_size, chance_verdict, reserve_verdict
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.outcome import Outcome
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.validation.folds import Fold
from pellucid.validation.roster import Roster

_INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class _Candidate:
    parts: Sequence[Part]
    changes: tuple[Change, ...]
    cohort: Cohort  # the cases that every source held out
    table: ValueTable
    fitted: FittedHead
    record: Record


@dataclass(frozen=True, eq=False)
class ModelLearner:
    images: tuple[ImageLearner, ...]
    settings: Training
    outcome: Outcome
    with_intervals: bool = False  # for the weights, which a fold's model can do without

    @property
    def black_box(self) -> bool:
        return False

    @property
    def rosters(self) -> tuple[Roster, ...]:
        return tuple(roster for image in self.images for source in image.sources.values() for roster in source.rosters)

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        for image in self.images:
            image.prepare(cohort, runner)

    def fit(self, cohort: Cohort, runner: Runner) -> Classifier:
        folds = self.outcome.folds(cohort, _INNER_FOLDS, self.settings.seed)
        parts = [part for image in self.images for part in image.fit(cohort, folds, runner)]
        unproven = {
            part: note
            for part in parts
            if (scores := part.fitted.own_scores) is not None
            and (note := chance_verdict(part.title, scores, self.outcome, cohort.only(part.image.name)))
        }
        notes = list(unproven.values())
        candidate = self._candidate([part for part in parts if not part.in_reserve], cohort, folds, unproven)
        if reserve := [part.title for part in parts if part.in_reserve and part not in unproven]:
            wider = self._candidate(parts, cohort, folds, unproven)
            joins, note = reserve_verdict(reserve, wider.fitted, candidate.fitted, self.outcome, candidate.cohort)
            candidate = wider if joins else candidate
            notes.append(note)
        table = candidate.table
        head = candidate.fitted.head
        rule: Rule
        if isinstance(self.outcome, Classes) and candidate.record.fit is Fit.LAYER:
            calibration, rule = self.outcome.link_keeping_decisions(candidate.fitted.out_of_fold, candidate.cohort)
        else:
            calibration, rule = self.outcome.link(candidate.fitted.out_of_fold, candidate.cohort)
        # A missing image's concepts must count as the average, and not as absent.
        if isinstance(head, LinearHead) and self.images[0].name == ONLY_IMAGE:
            head = head.counted_from_zero(np.array([table.owners[at].kind is Kind.YES_NO for at in head.columns], bool))
        head = head.calibrated(calibration)
        self.outcome.check_rule(rule, head.class_scores(table.values))
        notes += against_size(candidate.fitted, table, candidate.cohort.groups)
        has_intervals = self.with_intervals and candidate.record.fit is Fit.SPARSE
        return Classifier(
            tuple(image.finished(candidate.parts, cohort, folds, runner) for image in self.images),
            self.outcome,
            head,
            rule,
            _usual_ranges(table.values, candidate.cohort.targets),
            candidate.changes,
            cohort.cases[0].image.rois,
            tuple(notes),
            Stability.of(candidate.fitted, table) if candidate.fitted.fold_heads else None,
            card=ModelCard(trained=date.today().isoformat(), as_published=self.settings.preset == "paper"),
            record=candidate.record,
            intervals=weight_intervals(head, table, candidate.cohort) if has_intervals else None,
        )

    def _candidate(
        self, parts: Sequence[Part], cohort: Cohort, folds: list[Fold], unread: Container[Part]
    ) -> _Candidate:
        """The head reads nothing of the `unread` parts."""
        rows = reduce(np.intersect1d, (part.rows for part in parts), np.arange(len(cohort)))
        images = {
            image: ImageModel(
                image.name, image.domain, tuple(part.fitted.source for part in parts if part.image is image)
            )
            for image in self.images
        }
        variables = [
            replace(images[part.image].named(part.fitted.source, item), priority=item.priority * (part not in unread))
            for part in parts
            for item in part.fitted.source.variables
        ]
        changes = tuple(find_changes(list(images.values())))
        values = with_changes(
            np.hstack([part.values[np.searchsorted(part.rows, rows)] for part in parts]), variables, changes
        )
        variables += [change.variable for change in changes]
        name, count = Counter(variable.name for variable in variables).most_common(1)[0]
        if count > 1:
            raise InputError(f"Two pieces of evidence are called '{name}'. Rename the column or the region.")
        owners = [variable for variable in variables for _ in range(variable.width)]
        held = cohort.take(rows)
        targets = self.outcome.targets(held)
        # What the user named is heard first: each covariate that tells anything, and each of several kinds.
        covariates = (column for part in parts for column in part.fitted.source.sheet_columns)
        named = (np.array([owner.name == name for owner in owners]) for name in covariates)
        first_from = [columns for columns in named if has_trend(values[:, columns], self.outcome.responses(targets))]
        if len(self.settings.evidence) > 1:
            first_from[:0] = [np.array([owner.source == kind for owner in owners]) for kind in self.settings.evidence]
        table = ValueTable.of(values, self.outcome, targets, owners, first_from)
        offered = sum(variable.priority > 0 for variable in variables)
        if layer := self._own_layer(parts):
            record = Record(Fit.LAYER, offered, (), 0, len(held))
            return _Candidate(parts, changes, held, table, FittedHead(layer, layer.class_scores(values), []), record)
        folds = folds if len(held) == len(cohort) else self.outcome.folds(held, _INNER_FOLDS, self.settings.seed)
        fit, sizes, candidates = self._heads(parts)
        record = Record(fit, offered, sizes, len(folds), len(held))
        return _Candidate(parts, changes, held, table, fit_head(candidates, table, folds), record)

    def _heads(self, parts: Sequence[Part]) -> tuple[Fit, tuple[int, ...], Candidates]:
        if self.settings.head == "tree":
            return Fit.TREE, TREE_DEPTHS, tree_heads
        if any(part.fitted.read_whole for part in parts):
            return Fit.DENSE, (), dense_heads
        asked = [part.fitted.source.head_sizes for part in parts if part.fitted.source.extractor]
        # More than the usual count is only for a source that stands alone.
        sizes = next((sizes for sizes in asked if sizes and (len(asked) == 1 or sizes[-1] <= COUNTS[-1])), COUNTS)
        return Fit.SPARSE, sizes, partial(sparse_heads, counts=sizes)

    def _own_layer(self, parts: Sequence[Part]) -> LinearHead | None:
        """A layer of classes that was trained with a lone source stands as the head."""
        layer = parts[0].fitted.layer
        if layer is None or len(parts) > 1 or self.settings.head == "tree" or not isinstance(self.outcome, Classes):
            return None
        return LinearHead.of_layer(layer.weights, layer.bias)


def _usual_ranges(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """(column, stratum, 2). NaN where a stratum has only blanks."""
    members = [values[strata == label] for label in range(strata.max() + 1)]
    ranges = np.array([np.quantile(own, [0.1, 0.9], axis=0) for own in members]).transpose(2, 0, 1)
    for column, label in np.argwhere(np.isnan(ranges[..., 0])):
        if not np.isnan(own := members[label][:, column]).all():
            ranges[column, label] = np.nanquantile(own, [0.1, 0.9])
    return ranges
