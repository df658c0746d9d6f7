"""From class scores to a decision."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


def softmax(scores: np.ndarray) -> np.ndarray:
    shifted = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shifted / shifted.sum(axis=-1, keepdims=True)


@dataclass(frozen=True)
class DecisionRule:
    """Of two classes the second is positive, and is chosen where its log-odds reach `threshold`.

    With more classes the highest score wins, and `threshold` is 0. A score within `review_margin`
    of the threshold is sent for review.
    """

    classes: tuple[str, ...]
    threshold: float = 0.0
    review_margin: float = 0.0

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    def choose(self, class_scores: np.ndarray) -> np.ndarray:
        """The chosen class's position, for scores whose last axis runs over the classes."""
        if self.positive is None:
            return np.asarray(class_scores.argmax(axis=-1))
        return np.asarray(class_scores[..., 1] - class_scores[..., 0] >= self.threshold, dtype=np.int64)

    def contrast(self, class_scores: np.ndarray) -> tuple[int, int]:
        """The class that one case's score speaks for, and the class that it speaks against."""
        if self.positive is not None:
            return 1, 0
        first, second = np.argsort(-class_scores, kind="stable")[:2]
        return int(first), int(second)

    @property
    def weight_headings(self) -> tuple[str, ...]:
        return tuple(f"Weight for {name}" for name in self.classes[bool(self.positive) :])

    def spoken_weights(self, by_class: np.ndarray) -> list[float]:
        """One number for each of `weight_headings`."""
        return list((by_class[1:] - by_class[0] if self.positive else by_class).tolist())

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "DecisionRule":
        return cls(tuple(settings["classes"]), float(settings["threshold"]), float(settings["review_margin"]))
