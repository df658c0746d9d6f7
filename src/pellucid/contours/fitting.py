"""Fitting a head to a table of features. Every choice is made inside folds of that table."""

from collections.abc import Callable

import numpy as np

from pellucid.contours.heads import Head, LinearHead, Scaling, TreeHead
from pellucid.contours.selection import forward_selection
from pellucid.evaluation.calibration import calibrated_loss
from pellucid.evaluation.splits import Fold

FEATURE_COUNTS = (8, 12, 20)
_PENALTY_PER_CASE = 0.1
_PAPER_PENALTIES = (300.0, 30.0, 3.0)
_TREE_DEPTHS = (1, 2, 3, 4)
_NEGLIGIBLE_LOSS = 0.002

Candidates = Callable[[np.ndarray, np.ndarray, Scaling], list[Head]]
"""From features, targets and their scaling to fitted heads, the simplest first."""


def _logistic(standard: np.ndarray, targets: np.ndarray, columns: np.ndarray, penalty: float) -> LinearHead:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=1 / penalty, max_iter=1000).fit(standard[:, columns], targets)
    weights, baseline = model.coef_.T, model.intercept_
    if len(baseline) == 1:
        weights, baseline = np.pad(weights, ((0, 0), (1, 0))), np.append(0.0, baseline)
    return LinearHead(columns, weights, baseline)


def sparse_heads(plainness: np.ndarray, features: np.ndarray, targets: np.ndarray, scaling: Scaling) -> list[Head]:
    standard, penalty = scaling.apply(features), _PENALTY_PER_CASE * len(targets)
    order = np.array(forward_selection(standard, targets, penalty, FEATURE_COUNTS[-1], plainness))
    return [_logistic(standard, targets, order[:count], penalty) for count in FEATURE_COUNTS]


def dense_heads(features: np.ndarray, targets: np.ndarray, scaling: Scaling) -> list[Head]:
    standard, columns = scaling.apply(features), np.arange(features.shape[1])
    return [_logistic(standard, targets, columns, penalty) for penalty in _PAPER_PENALTIES]


def tree_heads(features: np.ndarray, targets: np.ndarray, scaling: Scaling) -> list[Head]:
    from sklearn.tree import DecisionTreeClassifier

    heads: list[Head] = []
    for depth in _TREE_DEPTHS:
        model = DecisionTreeClassifier(max_depth=depth, min_samples_leaf=max(1, len(targets) // 50), random_state=0)
        tree = model.fit(features, targets).tree_
        counts = tree.value[:, 0] * tree.n_node_samples[:, None] + 0.5  # so that a pure leaf's odds are finite
        children = np.column_stack([tree.children_left, tree.children_right])
        heads.append(TreeHead(tree.feature.copy(), tree.threshold.copy(), children, np.log(counts / counts[:, :1])))
    return heads


def fit_head(
    candidates: Candidates, features: np.ndarray, targets: np.ndarray, folds: list[Fold]
) -> tuple[Head, Scaling, np.ndarray]:
    """The simplest candidate that does as well as the best, its scaling, and its out-of-fold class scores."""
    parts = []
    for fitted, held in folds:
        scaling = Scaling.fit(features[fitted])
        heads = candidates(features[fitted], targets[fitted], scaling)
        parts.append([head.class_scores(features[held], scaling) for head in heads])
    order = np.argsort(np.concatenate([held for _, held in folds]))
    out_of_fold = np.concatenate(parts, axis=1)[:, order]
    losses = np.array([calibrated_loss(scores, targets) for scores in out_of_fold])
    chosen = int(np.argmax(losses <= losses.min() + _NEGLIGIBLE_LOSS))
    scaling = Scaling.fit(features)
    return candidates(features, targets, scaling)[chosen], scaling, out_of_fold[chosen]
