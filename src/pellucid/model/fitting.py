"""Fitting a head to a table of values. Every choice is made inside folds of that table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.variables import Kind, Variable
from pellucid.model.heads import Head, LinearHead, TreeHead
from pellucid.model.logistic import fit_logistic
from pellucid.model.selection import forward_selection
from pellucid.validation.calibration import calibrated_loss
from pellucid.validation.folds import Fold
from pellucid.validation.metrics import ranks
from pellucid.validation.scaling import Scaling

COUNTS = (3, 5, 7, 10)
_PENALTIES_PER_CASE = (0.1, 0.02)
_PAPER_PENALTIES = (300.0, 30.0, 3.0)
_TREE_DEPTHS = (1, 2, 3, 4)
_NEGLIGIBLE_LOSS = 0.002


@dataclass(frozen=True, eq=False)
class ValueTable:
    """A row a case."""

    values: np.ndarray
    ranked: np.ndarray
    targets: np.ndarray
    owners: Sequence[Variable]  # by column
    first_from: Sequence[np.ndarray]  # masks of columns, each of which the head is to read from

    @classmethod
    def of(
        cls, values: np.ndarray, targets: np.ndarray, owners: Sequence[Variable], first_from: Sequence[np.ndarray] = ()
    ) -> "ValueTable":
        ranked = np.column_stack([ranks(column).astype(np.float32) for column in _filled(values).T])
        return cls(values, ranked, targets, owners, first_from)

    def take(self, rows: np.ndarray) -> "ValueTable":
        return replace(self, values=self.values[rows], ranked=self.ranked[rows], targets=self.targets[rows])

    def scaling(self) -> Scaling:
        return Scaling.fit(self.values, np.array([owner.kind is Kind.QUANTITY for owner in self.owners]))


@dataclass(frozen=True, eq=False)
class FittedHead:
    head: Head
    out_of_fold: np.ndarray  # (case, class) scores, not yet calibrated
    fold_heads: list[Head]


Candidates = Callable[[ValueTable], list[Head]]
"""Fitted heads, the simplest first."""


def sparse_heads(table: ValueTable, counts: Sequence[int] = COUNTS) -> list[Head]:
    scaling, count = table.scaling(), len(table.targets)
    standard, plainness = scaling.apply(table.values), np.array([owner.plainness for owner in table.owners])
    # Covariates come on top of the count, so that naming one costs no finding its place.
    counted = np.array([owner.source != "covariates" for owner in table.owners])
    counted |= not counted.any()
    by_penalty = {
        penalty * count: forward_selection(
            standard, table.ranked, table.targets, penalty * count, counts[-1], plainness, counted, table.first_from
        )
        for penalty in _PENALTIES_PER_CASE
    }
    return [
        _linear(
            standard,
            table.targets,
            scaling,
            _first(order, size, counted, len(table.first_from)),
            penalty,
            follow_trends=True,
        )
        for size in counts
        for penalty, order in by_penalty.items()
    ]


def _first(order: list[int], size: int, counted: np.ndarray, named: int) -> list[int]:
    return order[: max(int((np.cumsum(counted[order]) <= size).sum()), named)]


def dense_heads(table: ValueTable) -> list[Head]:
    """As the contour paper has it."""
    scaling, columns = table.scaling(), range(len(table.owners))
    standard = scaling.apply(table.values)
    return [_linear(standard, table.targets, scaling, columns, penalty, False) for penalty in _PAPER_PENALTIES]


def _linear(
    standard: np.ndarray,
    targets: np.ndarray,
    scaling: Scaling,
    chosen: Sequence[int],
    penalty: float,
    follow_trends: bool,
) -> LinearHead:
    columns = np.array(chosen, dtype=np.int64)
    weights, baseline = fit_logistic(standard[:, columns], targets, penalty, follow_trends)
    used = weights.any(axis=1) | (not follow_trends)
    return LinearHead(columns[used], **vars(scaling.take(columns[used])), weights=weights[used], baseline=baseline)


def tree_heads(table: ValueTable) -> list[Head]:
    from sklearn.tree import DecisionTreeClassifier

    heads: list[Head] = []
    values, leaf = _filled(table.values), max(1, len(table.targets) // 50)
    allowed = np.array([owner.plainness > 0 for owner in table.owners])
    for depth in _TREE_DEPTHS:
        model = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=leaf, random_state=0)
        tree = model.fit(values * allowed, table.targets).tree_
        counts = tree.value[:, 0] * tree.n_node_samples[:, None] + 0.5  # so that a pure leaf's odds are finite
        children, blanks = np.column_stack([tree.children_left, tree.children_right]), values.mean(axis=0)
        tested, scores = tree.feature.copy(), np.log(counts / counts[:, :1])
        heads.append(TreeHead(tested, tree.threshold.copy(), blanks[np.maximum(tested, 0)], children, scores))
    return heads


def _filled(values: np.ndarray) -> np.ndarray:
    blank = np.isnan(values)
    return np.where(blank, np.where(blank, 0, values).sum(axis=0) / np.maximum((~blank).sum(axis=0), 1), values)


def fit_head(candidates: Candidates, table: ValueTable, folds: list[Fold]) -> FittedHead:
    """The simplest candidate that does as well as the best."""
    by_fold = [candidates(table.take(fitted)) for fitted, _ in folds]
    out_of_fold = np.zeros((len(by_fold[0]), len(table.targets), table.targets.max() + 1))
    for heads, (_, held) in zip(by_fold, folds, strict=True):
        out_of_fold[:, held] = [head.class_scores(table.values[held]) for head in heads]
    losses = np.array([calibrated_loss(scores, table.targets) for scores in out_of_fold])
    chosen = int(np.argmax(losses <= losses.min() + _NEGLIGIBLE_LOSS))
    return FittedHead(candidates(table)[chosen], out_of_fold[chosen], [heads[chosen] for heads in by_fold])
