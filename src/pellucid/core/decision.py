"""From scores to an answer. report/templates/rules.js does the same in a page."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from pellucid.core.cases import Case
from pellucid.core.tables import Cell
from pellucid.core.wording import percent

NEAR_THRESHOLD = "The score is near the threshold."


@dataclass(frozen=True)
class Rule(ABC):
    """The last axis of `scores` runs over `sides`."""

    outcome: ClassVar[str]

    classes: tuple[str, ...]  # among which it chooses, if it does

    @property
    @abstractmethod
    def sides(self) -> tuple[str, ...]:
        """What evidence can point to."""

    @property
    def strata(self) -> tuple[str, ...]:
        """The groups of training cases for which usual ranges are given."""
        return self.classes

    @property
    def positive(self) -> str | None:
        return None

    @property
    def step(self) -> float:
        """A change in the score that clearly matters."""
        return 1.0

    @property
    def decimals(self) -> int:
        """With which to show a score."""
        return max(0, 2 - int(np.floor(np.log10(self.step))))

    @abstractmethod
    def choose(self, scores: np.ndarray) -> np.ndarray:
        """The position in `classes`."""

    def contrast(self, scores: np.ndarray) -> tuple[int, int]:
        """The side that one case's score speaks for, and the side that it speaks against."""
        return 1, 0

    @abstractmethod
    def threshold_at(self, scores: np.ndarray) -> float | None:
        """The nearest score at which the decision changes."""

    def prediction(self, scores: np.ndarray) -> str | float:
        return self.classes[int(self.choose(scores))]

    def probabilities(self, scores: np.ndarray) -> dict[str, float]:
        return {}

    @abstractmethod
    def answer(self, scores: np.ndarray) -> dict[str, Cell]:
        """The cells of a table of predictions, by column."""

    def figures(self, scores: np.ndarray) -> dict[str, float]:
        """The numbers of the answer, by a title that a reader understands."""
        return {
            f"Probability of {name}": chance
            for name, chance in zip(self.strata, self.probabilities(scores).values(), strict=True)
        }

    def headline(self, scores: np.ndarray) -> str:
        return str(self.prediction(scores))

    @abstractmethod
    def details(self, scores: np.ndarray) -> str:
        """What stands beside the headline, such as a probability."""

    @property
    @abstractmethod
    def account(self) -> str:
        """How the answer follows from the score, in whole sentences."""

    def review_reason(self, scores: np.ndarray) -> str:
        return ""

    def differ(self, scores: np.ndarray, others: np.ndarray) -> bool:
        """Whether a reader would take these for two answers."""
        return bool(self.choose(scores) != self.choose(others))

    def ways_out(self, scores: np.ndarray) -> list[tuple[int, int]]:
        """Each way in which the decision could change: the side that must gain, and the side that must lose."""
        return [(1, 0), (0, 1)]

    def result(self, scores: np.ndarray, case: Case) -> str:
        """A word for how the answer fared, or nothing where that cannot be told."""
        return "" if case.label not in self.classes else "right" if case.label == self.prediction(scores) else "wrong"

    @abstractmethod
    def error(self, scores: np.ndarray, case: Case) -> float:
        """Larger for a worse answer to a labelled case."""

    @property
    def weight_headings(self) -> tuple[str, ...]:
        return tuple(f"Weight for {name}" for name in self.sides[len(self.sides) == 2 :])

    def spoken_weights(self, by_side: np.ndarray) -> list[float]:
        """One number for each of `weight_headings`."""
        return list((by_side[1:] - by_side[0] if len(by_side) == 2 else by_side).tolist())


@dataclass(frozen=True)
class DecisionRule(Rule):
    """Of two classes the second is positive, and is chosen where its log-odds reach `threshold`.

    With more, the highest score wins once each class's `log_priors` entry is taken off, which weighs
    rarity as the threshold does. A score within `review_margin` of its threshold is sent for review.
    """

    outcome = "class"

    threshold: float = 0.0
    review_margin: float = 0.0
    log_priors: tuple[float, ...] = ()

    @property
    def sides(self) -> tuple[str, ...]:
        return self.classes

    @property
    def positive(self) -> str | None:
        return self.classes[1] if len(self.classes) == 2 else None

    def choose(self, scores: np.ndarray) -> np.ndarray:
        if self.positive is None:
            return np.asarray(self._weighed(scores).argmax(axis=-1))
        return np.asarray(scores[..., 1] - scores[..., 0] >= self.threshold, dtype=np.int64)

    def contrast(self, scores: np.ndarray) -> tuple[int, int]:
        if self.positive is not None:
            return 1, 0
        first, second = np.argsort(-self._weighed(scores), kind="stable")[:2]
        return int(first), int(second)

    def threshold_at(self, scores: np.ndarray) -> float:
        return self.threshold_between(*self.contrast(scores))

    def threshold_between(self, favoured: int, rival: int) -> float:
        return self.log_priors[favoured] - self.log_priors[rival] if self.log_priors else self.threshold

    def probabilities(self, scores: np.ndarray) -> dict[str, float]:
        return dict(zip(self.classes, softmax(scores).tolist(), strict=True))

    def answer(self, scores: np.ndarray) -> dict[str, Cell]:
        chances = {f"p_{name}": chance for name, chance in self.probabilities(scores).items()}
        return {"prediction": self.prediction(scores), **chances}

    def details(self, scores: np.ndarray) -> str:
        """Always of the same class, or of all in the same order, whichever is decided."""
        chances = self.probabilities(scores)
        if self.positive:
            return f"probability of {self.positive} {percent(chances[self.positive])}"
        return ", ".join(f"{name} {percent(chance)}" for name, chance in chances.items())

    @property
    def account(self) -> str:
        """With the classes that the model knows, since it puts anything else among them too."""
        known = f"The model knows only {', '.join(self.classes[:-1])} and {self.classes[-1]}"
        if not self.positive:
            return f"{known}, and allows for how rare each was in training." if self.log_priors else f"{known}."
        return f"{known}. It calls {self.positive} from a probability of {percent(softmax([0, self.threshold])[1])}."

    def review_reason(self, scores: np.ndarray) -> str:
        favoured, rival = self.contrast(scores)
        is_near = abs(scores[favoured] - scores[rival] - self.threshold_at(scores)) < self.review_margin
        return NEAR_THRESHOLD if is_near else ""

    def ways_out(self, scores: np.ndarray) -> list[tuple[int, int]]:
        chosen = int(self.choose(scores))
        return [(rival, chosen) for rival in range(len(self.classes)) if rival != chosen]

    def error(self, scores: np.ndarray, case: Case) -> float:
        """Every wrong decision comes before every right one."""
        return (self.prediction(scores) != case.label) - self.probabilities(scores)[case.label or ""] / 2

    def _weighed(self, scores: np.ndarray) -> np.ndarray:
        return scores - self.log_priors if self.log_priors else scores
