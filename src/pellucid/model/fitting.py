"""Fitting a head to a table of values. Every choice is made inside folds of that table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.variables import Kind, Variable
from pellucid.model.heads import Head, LinearHead, TreeHead
from pellucid.model.selection import forward_selection
from pellucid.outcomes.outcome import Outcome
from pellucid.validation.folds import Fold
from pellucid.validation.scaling import Scaling

COUNTS = (3, 5, 7, 10)
_LARGEST_PENALTIES = (np.inf, 16)  # a large cohort can bear sharper weights
_PAPER_PENALTIES = (300.0, 30.0, 3.0)
TREE_DEPTHS = (1, 2, 3, 4)
_NEGLIGIBLE_LOSS = 0.002
_RANKED_AT_ONCE = 32  # columns, as ranking takes several copies


@dataclass(frozen=True, eq=False)
class ValueTable:
    """A row a case."""

    values: np.ndarray
    ranked: np.ndarray
    outcome: Outcome
    targets: np.ndarray
    owners: Sequence[Variable]  # by column
    first_from: Sequence[np.ndarray]  # masks of columns, each of which the head is to read from

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        outcome: Outcome,
        targets: np.ndarray,
        owners: Sequence[Variable],
        first_from: Sequence[np.ndarray] = (),
    ) -> ValueTable:
        from scipy.stats import rankdata

        ranked = np.empty(values.shape, np.float32)
        for start in range(0, values.shape[1], _RANKED_AT_ONCE):
            columns = slice(start, start + _RANKED_AT_ONCE)
            ranked[:, columns] = rankdata(_filled(values[:, columns]), axis=0)
        return cls(values, ranked, outcome, targets, owners, first_from)

    def take(self, rows: np.ndarray) -> ValueTable:
        return replace(self, values=self.values[rows], ranked=self.ranked[rows], targets=self.targets[rows])

    def scaling(self) -> Scaling:
        is_amount = np.array([owner.kind is Kind.QUANTITY for owner in self.owners])
        may_log = is_amount & self.outcome.may_log(self.values, self.targets)
        return Scaling.fit(self.values, may_log, np.array([owner.logarithmic for owner in self.owners]))


@dataclass(frozen=True, eq=False)
class FittedHead:
    head: Head
    out_of_fold: np.ndarray  # scores, not yet calibrated
    fold_heads: list[Head]


Candidates = Callable[[ValueTable], list[Head]]
"""Fitted heads, the simplest first."""


def sparse_heads(table: ValueTable, counts: Sequence[int] = COUNTS) -> list[Head]:
    scaling = table.scaling()
    count = len(table.targets)
    standard = scaling.apply(table.values)
    priority = np.array([owner.priority for owner in table.owners])
    # Covariates come on top of the count, so that naming one costs no finding its place.
    counted = np.array([owner.source != "covariates" for owner in table.owners])
    counted |= not counted.any()
    responses = table.outcome.responses(table.targets)
    orders = {
        penalty: forward_selection(
            standard, table.ranked, responses, penalty, counts[-1], priority, counted, table.first_from
        )
        for penalty in np.minimum(np.multiply(table.outcome.penalties, count), _LARGEST_PENALTIES).tolist()
    }
    return [
        _linear(table, standard, scaling, _first(order, size, counted, len(table.first_from)), penalty, True)
        for size in counts
        for penalty, order in orders.items()
    ]


def _first(order: list[int], size: int, counted: np.ndarray, named: int) -> list[int]:
    return order[: max(int((np.cumsum(counted[order]) <= size).sum()), named)]


def dense_heads(table: ValueTable) -> list[Head]:
    """As the contour paper has it."""
    scaling = table.scaling()
    columns = range(len(table.owners))
    standard = scaling.apply(table.values)
    return [_linear(table, standard, scaling, columns, penalty, False) for penalty in _PAPER_PENALTIES]


def _linear(
    table: ValueTable,
    standard: np.ndarray,
    scaling: Scaling,
    chosen: Sequence[int],
    penalty: float,
    follow_trends: bool,
) -> LinearHead:
    columns = np.array(chosen, dtype=np.int64)
    weights, baseline = table.outcome.fit_linear(standard[:, columns], table.targets, penalty, follow_trends)
    used = weights.any(axis=1) | (not follow_trends)
    return LinearHead(columns[used], **vars(scaling.take(columns[used])), weights=weights[used], baseline=baseline)


def tree_heads(table: ValueTable) -> list[Head]:
    heads: list[Head] = []
    values = _filled(table.values)
    leaf = max(1, len(table.targets) // 50)
    allowed = np.array([owner.priority > 0 for owner in table.owners])
    for depth in TREE_DEPTHS:
        tree, scores = table.outcome.fit_tree(values * allowed, table.targets, depth, leaf)
        children = np.column_stack([tree.children_left, tree.children_right])
        blanks = values.mean(axis=0)
        tested = tree.feature.copy()
        heads.append(TreeHead(tested, tree.threshold.copy(), blanks[np.maximum(tested, 0)], children, scores))
    return heads


def _filled(values: np.ndarray) -> np.ndarray:
    blank = np.isnan(values)
    return np.where(blank, np.where(blank, 0, values).sum(axis=0) / np.maximum((~blank).sum(axis=0), 1), values)


def fit_head(candidates: Candidates, table: ValueTable, folds: list[Fold]) -> FittedHead:
    """The simplest candidate that does as well as the best."""
    by_fold = [candidates(table.take(fitted)) for fitted, _ in folds]
    out_of_fold = np.zeros((len(by_fold[0]), len(table.targets), len(by_fold[0][0].baseline)))
    for heads, (_, held) in zip(by_fold, folds, strict=True):
        out_of_fold[:, held] = [head.class_scores(table.values[held]) for head in heads]
    losses = np.array([table.outcome.loss(scores, table.targets) for scores in out_of_fold])
    # On few cases, chance alone gains about one unit of log-likelihood.
    negligible = max(_NEGLIGIBLE_LOSS, 1 / len(table.targets))
    chosen = int(np.argmax(losses <= losses.min() + negligible))
    return FittedHead(candidates(table)[chosen], out_of_fold[chosen], [heads[chosen] for heads in by_fold])
