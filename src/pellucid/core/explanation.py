"""The one explanation: a baseline plus signed contributions that add up to the score."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pellucid.core.classes import find_name
from pellucid.core.decision import DecisionRule, Rule
from pellucid.core.errors import UsageError
from pellucid.core.places import Picture, Place
from pellucid.core.tables import Cell
from pellucid.core.variables import Kind, Mark, Variable
from pellucid.core.wording import mark_in_words

NOT_RULED_OUT = "not ruled out"
_TOO_SMALL_TO_COUNT = 0.15  # of the rule's step
_DOUBTFUL = 0.3


@dataclass(frozen=True)
class Choice:
    """One thing that a reader may say of a concept, and what the evidence then becomes."""

    mark: Mark
    value: float | str
    effects: tuple[float, ...]


@dataclass(frozen=True)
class ConceptReading:
    """What the model, or a reader, made of a concept."""

    mark: Mark
    probability: float | None  # the model's: of "present", or of its own level. A grade has none
    choices: tuple[Choice, ...]  # none under a tree, which takes no corrections
    corrected: bool = False
    step: float = 1.0  # the rule's

    @property
    def present(self) -> bool:
        return self.mark is True


@dataclass(frozen=True)
class Evidence:
    """One variable as it was seen in a case, and what it adds to each class's score."""

    variable: Variable
    value: float | str | None  # a category's is its level; None is a blank
    effects: tuple[float, ...]
    usual: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # 10th to 90th percentile by class
    condition: str = ""  # a tree's step, such as "above 12.5 mm"
    concept: ConceptReading | None = None
    place: Place | None = None
    earlier_place: Place | None = None  # a change's, in the first of its two images

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def meaning(self) -> str:
        return self.variable.meaning

    @property
    def unit(self) -> str:
        return self.variable.unit

    @property
    def is_yes_no(self) -> bool:
        return self.concept is not None and self.variable.kind is Kind.YES_NO

    @property
    def is_absent(self) -> bool:
        return self.is_yes_no and self.call == "absent"

    @property
    def call(self) -> str:
        """A concept's reading in words. One is called absent only where its chance is too small to count."""
        assert self.concept is not None
        if self.concept.mark is not False or self.concept.corrected:
            return mark_in_words(self.concept.mark)
        choices = self.concept.choices  # of which the first is "absent"
        least = _TOO_SMALL_TO_COUNT * self.concept.step
        counts = bool(choices) and np.ptp(np.subtract(self.effects, choices[0].effects)) >= least
        return NOT_RULED_OUT if counts or (self.concept.probability or 0) >= _DOUBTFUL else "absent"


@dataclass(frozen=True)
class Contribution:
    """A piece of evidence's signed part in the score."""

    evidence: Evidence
    contribution: float

    @property
    def name(self) -> str:
        return self.evidence.name

    @property
    def value(self) -> float | str | None:
        return self.evidence.value


@dataclass(frozen=True)
class ModelCard:
    """Which model decided."""

    name: str = ""  # of its file, where it has one
    fingerprint: str = ""  # from its weights
    trained: str = ""  # a date
    as_published: bool = False  # under a paper's preset

    def __str__(self) -> str:
        named = f"{self.name} ({self.fingerprint})" if self.name else self.fingerprint or "unnamed"
        return f"{named}, trained on {self.trained}" if self.trained else named


@dataclass(frozen=True, eq=False)
class Explanation:
    """A decision. It is derived from its evidence, so the two cannot disagree.

    With two classes, `score` is the calibrated log-odds of the positive class. With more, it is the predicted
    class's margin over the runner-up. Other outcomes' rules say what theirs is. A tree's evidence is in its order.
    """

    id: str
    rule: Rule
    class_baselines: tuple[float, ...]
    evidence: tuple[Evidence, ...]
    notes: tuple[str, ...] = ()
    unfamiliar: str = ""  # why the case is unlike the training data, if it is
    unsteady: str = ""  # how a slightly different outline would change the decision, if it would
    pictures: Mapping[str, Picture] = field(default_factory=dict)  # by image
    model: ModelCard = ModelCard()
    uncorrected: Explanation | None = None  # the model's own decision, once a reader has corrected this one

    @cached_property
    def class_scores(self) -> np.ndarray:
        return np.sum([self.class_baselines, *(item.effects for item in self.evidence)], axis=0)

    @cached_property
    def contrast(self) -> tuple[int, int]:
        return self.rule.contrast(self.class_scores)

    @property
    def picture(self) -> Picture | None:
        """That of the first image."""
        return next(iter(self.pictures.values()), None)

    @property
    def prediction(self) -> str | float:
        return self.rule.prediction(self.class_scores)

    @property
    def headline(self) -> str:
        """The prediction as a reader wants it."""
        return self.rule.headline(self.class_scores)

    @property
    def answer(self) -> dict[str, Cell]:
        """What a table of predictions holds for it."""
        return self.rule.answer(self.class_scores)

    @property
    def probabilities(self) -> dict[str, float]:
        """Of each class or grade."""
        return self.rule.probabilities(self.class_scores)

    @property
    def probability(self) -> float | None:
        """That of the predicted class or grade; under a sensitive threshold it can be below one half."""
        return self.probabilities.get(str(self.prediction))

    @property
    def score(self) -> float:
        favoured, rival = self.contrast
        return float(self.class_scores[favoured] - self.class_scores[rival])

    @property
    def threshold(self) -> float | None:
        return self.rule.threshold_at(self.class_scores)

    @property
    def baseline(self) -> float:
        favoured, rival = self.contrast
        return self.class_baselines[favoured] - self.class_baselines[rival]

    @property
    def contributions(self) -> tuple[Contribution, ...]:
        return self._between(*self.contrast)

    @property
    def review_reasons(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.unfamiliar, self.unsteady, self.rule.review_reason(self.class_scores))))

    @property
    def review(self) -> bool:
        return bool(self.review_reasons)

    @property
    def rivals(self) -> list[str]:
        """The classes that were not chosen, where there are several."""
        return [name for name in self.rule.sides if name != self.prediction] if len(self.rule.sides) > 2 else []

    def why_not(self, name: str) -> Margin:
        """The sum by which the predicted class leads this other one."""
        if (rival := find_name(name, self.rivals)) is None:
            raise UsageError(f"'{name}' is not one of several other classes: {', '.join(self.rivals) or 'none'}.")
        assert isinstance(self.rule, DecisionRule)
        sides = self.contrast[0], self.rule.sides.index(rival)
        baseline = self.class_baselines[sides[0]] - self.class_baselines[sides[1]]
        return Margin(baseline, self._between(*sides), self.rule.threshold_between(*sides))

    def in_image(self, name: str) -> Explanation:
        """With that image's picture, and the places that lie in it."""

        def placed(item: Evidence) -> Evidence:
            places = dict(zip(item.variable.images[::-1] or [name], (item.place, item.earlier_place), strict=False))
            return replace(item, place=places.get(name), earlier_place=None)

        return replace(self, pictures={name: self.pictures[name]}, evidence=tuple(map(placed, self.evidence)))

    def _between(self, favoured: int, rival: int) -> tuple[Contribution, ...]:
        return tuple(Contribution(item, item.effects[favoured] - item.effects[rival]) for item in self.evidence)


@dataclass(frozen=True)
class Margin:
    """One class's lead over another."""

    baseline: float
    contributions: tuple[Contribution, ...]
    threshold: float

    @property
    def score(self) -> float:
        return self.baseline + sum(part.contribution for part in self.contributions)
