"""The two fitted heads. Each turns values into a baseline and steps that add up to the class scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pellucid.validation.calibration import Calibration
from pellucid.validation.scaling import Scaling


class Step(NamedTuple):
    column: int
    effects: np.ndarray
    cut: float | None = None  # where a tree compared the value
    above: bool = False


@dataclass(frozen=True, eq=False)
class LinearHead:
    """Arrays by the columns that it reads. Its baseline is the score where each of those is at its `mean`."""

    columns: np.ndarray
    logged: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    weights: np.ndarray  # (column, class), on standard scores
    baseline: np.ndarray

    @property
    def scaling(self) -> Scaling:
        return Scaling(self.logged, self.mean, self.deviation)

    def class_scores(self, values: np.ndarray) -> np.ndarray:
        return self.scaling.apply(values[:, self.columns]) @ self.weights + self.baseline

    def steps(self, values: np.ndarray) -> list[Step]:
        effects = self.scaling.apply(values[self.columns])[:, None] * self.weights
        return [Step(column, effect) for column, effect in zip(self.columns.tolist(), effects, strict=True)]

    def calibrated(self, calibration: Calibration) -> LinearHead:
        return replace(self, weights=self.weights * calibration.scale, baseline=calibration.apply(self.baseline))

    def counted_from_zero(self, chosen: np.ndarray) -> LinearHead:
        """The same scores, with these of its columns adding nothing at 0, as an absent concept should."""
        baseline = self.baseline - (self.mean / self.deviation)[chosen] @ self.weights[chosen]
        weights = self.weights / np.where(chosen, self.deviation, 1)[:, None]
        mean = np.where(chosen, 0.0, self.mean)
        deviation = np.where(chosen, 1.0, self.deviation)
        return replace(self, mean=mean, deviation=deviation, weights=weights, baseline=baseline)

    @classmethod
    def of_layer(cls, weights: np.ndarray, bias: np.ndarray) -> LinearHead:
        count = len(weights)
        return cls(np.arange(count), np.zeros(count, bool), np.zeros(count), np.ones(count), weights, bias)


@dataclass(frozen=True, eq=False)
class TreeHead:
    """Arrays by node. A step's effect is the change in the class scores from a node to its child."""

    tested: np.ndarray  # a column, or a negative number at a leaf
    cuts: np.ndarray
    blanks: np.ndarray  # what a blank counts as
    children: np.ndarray  # (node, 2): at most the cut, then above it
    node_scores: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        return np.unique(self.tested[self.tested >= 0])

    @property
    def baseline(self) -> np.ndarray:
        return np.asarray(self.node_scores[0])

    def class_scores(self, values: np.ndarray) -> np.ndarray:
        return np.array([sum((step.effects for step in self.steps(row)), self.baseline) for row in values])

    def steps(self, values: np.ndarray) -> list[Step]:
        path = []
        node = 0
        while (column := int(self.tested[node])) >= 0:
            above = bool((self.blanks[node] if np.isnan(values[column]) else values[column]) > self.cuts[node])
            child = self.children[node, int(above)]
            path.append(Step(column, self.node_scores[child] - self.node_scores[node], float(self.cuts[node]), above))
            node = child
        return path

    def calibrated(self, calibration: Calibration) -> TreeHead:
        return replace(self, node_scores=calibration.apply(self.node_scores))


Head = LinearHead | TreeHead
HEADS: dict[str, type[Head]] = {"linear": LinearHead, "tree": TreeHead}
