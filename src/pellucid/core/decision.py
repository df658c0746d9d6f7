"""From class scores to a decision."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class DecisionRule:
    """Of two classes the second is positive, and is chosen where its log-odds reach `threshold`.

    With more, the highest score wins once each class's `log_priors` entry is taken off, which weighs
    rarity as the threshold does. A score within `review_margin` of its threshold is sent for review.
    """

    classes: tuple[str, ...]
    threshold: float = 0.0
    review_margin: float = 0.0
    log_priors: tuple[float, ...] = ()

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    def choose(self, class_scores: np.ndarray) -> np.ndarray:
        """The chosen class's position, for scores whose last axis runs over the classes."""
        if self.positive is None:
            return np.asarray(self._weighed(class_scores).argmax(axis=-1))
        return np.asarray(class_scores[..., 1] - class_scores[..., 0] >= self.threshold, dtype=np.int64)

    def contrast(self, class_scores: np.ndarray) -> tuple[int, int]:
        """The class that one case's score speaks for, and the class that it speaks against."""
        if self.positive is not None:
            return 1, 0
        first, second = np.argsort(-self._weighed(class_scores), kind="stable")[:2]
        return int(first), int(second)

    def threshold_between(self, favoured: int, rival: int) -> float:
        return self.log_priors[favoured] - self.log_priors[rival] if self.log_priors else self.threshold

    def _weighed(self, class_scores: np.ndarray) -> np.ndarray:
        return class_scores - self.log_priors if self.log_priors else class_scores

    @property
    def weight_headings(self) -> tuple[str, ...]:
        return tuple(f"Weight for {name}" for name in self.classes[bool(self.positive) :])

    def spoken_weights(self, by_class: np.ndarray) -> list[float]:
        """One number for each of `weight_headings`."""
        return list((by_class[1:] - by_class[0] if self.positive else by_class).tolist())
