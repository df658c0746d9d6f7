"""The two fitted heads. Each turns features into a baseline and steps that add up to the class scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pellucid.evaluation.calibration import Calibration

_SKEWED = 0.75


class Step(NamedTuple):
    column: int
    effects: np.ndarray
    cut: float | None = None  # where a tree compared the feature


@dataclass(frozen=True, eq=False)
class Scaling:
    """log(1 + x) for skewed features, then standard scores."""

    logged: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray) -> "Scaling":
        centred = features - features.mean(axis=0)
        logged = (centred**3).mean(axis=0) > _SKEWED * centred.std(axis=0) ** 3
        values = np.where(logged, np.log1p(features), features)
        deviation = values.std(axis=0)
        # Rounding noise in a constant feature must not be blown up into evidence.
        varies = deviation > 1e-9 * np.maximum(np.abs(values).max(axis=0), 1)
        return cls(logged, values.mean(axis=0), np.where(varies, deviation, 1.0))

    def apply(self, features: np.ndarray) -> np.ndarray:
        return (np.where(self.logged, np.log1p(features), features) - self.mean) / self.deviation

    def take(self, columns: np.ndarray) -> "Scaling":
        return Scaling(self.logged[columns], self.mean[columns], self.deviation[columns])


@dataclass(frozen=True, eq=False)
class LinearHead:
    """Its baseline is the score of a case whose features are the training mean."""

    columns: np.ndarray
    weights: np.ndarray  # (column, class), on standard scores
    baseline: np.ndarray

    def class_scores(self, features: np.ndarray, scaling: Scaling) -> np.ndarray:
        return scaling.take(self.columns).apply(features[:, self.columns]) @ self.weights + self.baseline

    def steps(self, features: np.ndarray, scaling: Scaling) -> list[Step]:
        effects = scaling.apply(features)[self.columns, None] * self.weights
        return [Step(column, effect) for column, effect in zip(self.columns.tolist(), effects, strict=True)]

    def calibrated(self, calibration: Calibration) -> "LinearHead":
        return LinearHead(self.columns, self.weights * calibration.scale, calibration.apply(self.baseline))


@dataclass(frozen=True, eq=False)
class TreeHead:
    """Arrays by node. A step's effect is the change in the class scores from a node to its child."""

    tested: np.ndarray  # a column, or a negative number at a leaf
    cuts: np.ndarray
    children: np.ndarray  # (node, 2): at most the cut, then above it
    node_scores: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        return np.unique(self.tested[self.tested >= 0])

    @property
    def baseline(self) -> np.ndarray:
        return np.asarray(self.node_scores[0])

    def class_scores(self, features: np.ndarray, scaling: Scaling) -> np.ndarray:
        return np.array([sum((step.effects for step in self.steps(row, scaling)), self.baseline) for row in features])

    def steps(self, features: np.ndarray, scaling: Scaling) -> list[Step]:
        path, node = [], 0
        while (column := int(self.tested[node])) >= 0:
            child = self.children[node, int(features[column] > self.cuts[node])]
            path.append(Step(column, self.node_scores[child] - self.node_scores[node], float(self.cuts[node])))
            node = child
        return path

    def calibrated(self, calibration: Calibration) -> "TreeHead":
        return replace(self, node_scores=calibration.apply(self.node_scores))


Head = LinearHead | TreeHead
