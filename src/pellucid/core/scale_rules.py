"""The rules for grades, numbers and survival. Each reads one score: the second side's, less the first's."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from pellucid.core.cases import Case
from pellucid.core.decision import NEAR_THRESHOLD, Rule
from pellucid.core.tables import Cell
from pellucid.core.wording import amount, percent, plain_number

RISK_GROUPS = ("low risk", "middle risk", "high risk")
_HALF_AS_HIGH_AGAIN = np.log(1.5)


def score_of(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores[..., 1] - scores[..., 0])


def as_sides(score: np.ndarray) -> np.ndarray:
    """The reverse of `score_of`."""
    return np.stack([np.zeros_like(score), score], axis=-1)


def time_in_words(time: float, unit: str) -> str:
    return f"{plain_number(time)} {unit}" if unit else f"time {plain_number(time)}"


def grade_title(name: str) -> str:
    """A bare 2 or II would not be known for a grade."""
    return f"grade {name}" if not name.strip("0123456789.-IV") else name


@dataclass(frozen=True)
class _CutRule(Rule):
    cuts: tuple[float, ...]  # the scores from which each class but the first is chosen

    def choose(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.searchsorted(self.cuts, score_of(scores), side="right"))

    def threshold_at(self, scores: np.ndarray) -> float:
        return min(self.cuts, key=lambda cut: abs(cut - float(score_of(scores))))


@dataclass(frozen=True)
class GradeRule(_CutRule):
    """Proportional odds: the log-odds of a grade or a higher one is the score less that grade's `cutpoints` entry."""

    outcome = "grade"

    cutpoints: tuple[float, ...]
    review_margin: float

    @property
    def sides(self) -> tuple[str, ...]:
        return "a lower grade", "a higher grade"

    @property
    def strata(self) -> tuple[str, ...]:
        return tuple(map(grade_title, self.classes))

    def probabilities(self, scores: np.ndarray) -> dict[str, float]:
        at_least = expit(score_of(scores) - np.array([-np.inf, *self.cutpoints, np.inf]))
        return dict(zip(self.classes, (at_least[:-1] - at_least[1:]).tolist(), strict=True))

    def answer(self, scores: np.ndarray) -> dict[str, Cell]:
        chances = {f"p_{name}": chance for name, chance in self.probabilities(scores).items()}
        return {"prediction": self.prediction(scores), **chances, "score": float(score_of(scores))}

    def headline(self, scores: np.ndarray) -> str:
        return self.strata[int(self.choose(scores))]

    def details(self, scores: np.ndarray) -> str:
        chances = zip(self.strata, self.probabilities(scores).values(), strict=True)
        return ", ".join(f"{name}: {percent(chance)}" for name, chance in chances)

    @property
    def account(self) -> str:
        steps = "; ".join(f"{name} from {cut:+.2f}" for name, cut in zip(self.strata[1:], self.cuts, strict=True))
        return (
            f"A higher score means a higher grade: {steps}. These limits give each grade as often as it occurs, so "
            "the grade given need not be the likeliest."
        )

    def review_reason(self, scores: np.ndarray) -> str:
        return NEAR_THRESHOLD if abs(score_of(scores) - self.threshold_at(scores)) < self.review_margin else ""

    def error(self, scores: np.ndarray, case: Case) -> float:
        steps = abs(self.classes.index(case.label or "") - int(self.choose(scores)))
        return steps - self.probabilities(scores)[case.label or ""] / 2


@dataclass(frozen=True)
class NumberRule(Rule):
    """The score is the estimate. Its interval's half width runs straight between the two ends of `usual`."""

    outcome = "number"

    groups: tuple[str, ...]
    unit: str
    coverage: float
    usual: tuple[float, float]  # low and high estimates in training
    half_widths: tuple[float, float]  # at those
    learnt: tuple[float, float]  # the least and the greatest label
    floor: float | None  # 0 for an amount, which cannot be less
    ceiling: float | None  # 100 for a percent

    @property
    def sides(self) -> tuple[str, ...]:
        return "a lower value", "a higher value"

    @property
    def strata(self) -> tuple[str, ...]:
        return self.groups

    @property
    def step(self) -> float:
        return sum(self.half_widths) / 4

    def choose(self, scores: np.ndarray) -> np.ndarray:
        return np.zeros(scores.shape[:-1], np.int64)

    def threshold_at(self, scores: np.ndarray) -> None:
        return None

    def prediction(self, scores: np.ndarray) -> float:
        return self._bounded(float(score_of(scores)))

    def interval(self, scores: np.ndarray) -> tuple[float, float]:
        estimate = self.prediction(scores)
        half = float(np.interp(estimate, self.usual, self.half_widths))
        return self._bounded(estimate - half), self._bounded(estimate + half)

    def answer(self, scores: np.ndarray) -> dict[str, Cell]:
        low, high = self.interval(scores)
        return {"prediction": self.prediction(scores), "low": low, "high": high}

    def figures(self, scores: np.ndarray) -> dict[str, float]:
        low, high = self.interval(scores)
        return {"Estimate": self.prediction(scores), "Likely from": low, "Likely up to": high}

    def headline(self, scores: np.ndarray) -> str:
        return self._written(self.prediction(scores), self.unit)

    def details(self, scores: np.ndarray) -> str:
        low, high = self.interval(scores)
        return f"likely between {self._written(low)} and {self._written(high, self.unit)}"

    @property
    def account(self) -> str:
        limits = [f"never {way} {end:g}" for way, end in self._limits.items() if end is not None]
        return (
            f"The estimate is the score{', but ' * bool(limits)}{' and '.join(limits)}. In cases like those of "
            f"training, the true value lies in the likely range {self.coverage:.0%} of the time."
        )

    def review_reason(self, scores: np.ndarray) -> str:
        least, greatest = self.learnt
        if least - self.step <= self.prediction(scores) <= greatest + self.step:
            return ""
        return f"The estimate lies beyond the values learnt, {amount(least)} to {amount(greatest, self.unit)}."

    def differ(self, scores: np.ndarray, others: np.ndarray) -> bool:
        low, high = self.interval(scores)
        return not low <= self.prediction(others) <= high

    def ways_out(self, scores: np.ndarray) -> list[tuple[int, int]]:
        return []

    def result(self, scores: np.ndarray, case: Case) -> str:
        low, high = self.interval(scores)
        return "" if case.truth is None else "in the range" if low <= case.truth.value <= high else "out of the range"

    def error(self, scores: np.ndarray, case: Case) -> float:
        assert case.truth is not None
        return abs(case.truth.value - self.prediction(scores))

    @property
    def _limits(self) -> dict[str, float | None]:
        return {"below": self.floor, "above": self.ceiling}

    def _bounded(self, value: float) -> float:
        return float(np.clip(value, self.floor, self.ceiling))

    def _written(self, value: float, unit: str = "") -> str:
        return f"{value:.{max(self.decimals - 1, 0)}f} {unit}".strip().replace(" %", "%")


@dataclass(frozen=True)
class SurvivalRule(_CutRule):
    """Cox's model: the score is the log of the hazard ratio."""

    outcome = "survival"

    groups: tuple[str, ...]
    unit: str
    horizons: tuple[float, ...]
    hazards: tuple[float, ...]  # cumulative, at each horizon, for a score of 0

    @property
    def sides(self) -> tuple[str, ...]:
        return "a lower risk", "a higher risk"

    @property
    def strata(self) -> tuple[str, ...]:
        return self.groups

    def risks(self, scores: np.ndarray) -> dict[float, float]:
        """The chance of the event by each horizon."""
        ratio = np.exp(min(float(score_of(scores)), 50))
        return dict(zip(self.horizons, (-np.expm1(-ratio * np.array(self.hazards))).tolist(), strict=True))

    def answer(self, scores: np.ndarray) -> dict[str, Cell]:
        risks = {f"risk_{plain_number(time)}": risk for time, risk in self.risks(scores).items()}
        return {"prediction": self.prediction(scores), "score": float(score_of(scores)), **risks}

    def figures(self, scores: np.ndarray) -> dict[str, float]:
        return {f"Risk by {time_in_words(time, self.unit)}": risk for time, risk in self.risks(scores).items()}

    def details(self, scores: np.ndarray) -> str:
        risks = (f"by {time_in_words(time, self.unit)}: {percent(risk)}" for time, risk in self.risks(scores).items())
        return f"risk of the event {', '.join(risks)}"

    @property
    def account(self) -> str:
        return (
            "A higher score means an earlier event, and each 0.7 more doubles its rate. The risk groups are thirds "
            f"of the training cases: middle from {self.cuts[0]:+.2f}, and high from {self.cuts[1]:+.2f}."
        )

    def differ(self, scores: np.ndarray, others: np.ndarray) -> bool:
        return bool(abs(score_of(scores) - score_of(others)) > _HALF_AS_HIGH_AGAIN)

    def result(self, scores: np.ndarray, case: Case) -> str:
        return ""

    def error(self, scores: np.ndarray, case: Case) -> float:
        """How far the risks were from what happened, at the horizons where that is known."""
        truth = case.truth
        assert truth is not None
        known = {time: risk for time, risk in self.risks(scores).items() if truth.event or truth.value >= time}
        return max((abs((truth.event and truth.value <= time) - risk) for time, risk in known.items()), default=0.0)
