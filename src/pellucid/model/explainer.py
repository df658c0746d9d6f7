"""From a case's values to its pieces of evidence, under one head."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pellucid.core.coding import column_slices
from pellucid.core.decision import Rule
from pellucid.core.explanation import Choice, ConceptReading, Evidence
from pellucid.core.variables import Kind, Mark, Variable
from pellucid.core.wording import amount
from pellucid.model.heads import Head, LinearHead, Step

_MOST_GRADE_STEPS = 10


class Explainer:
    def __init__(self, variables: Sequence[Variable], head: Head, usual: np.ndarray, rule: Rule) -> None:
        """`usual` is (column, stratum, 2): the 10th and 90th percentiles in training."""
        self.head = head
        self.rule = rule
        self._usual = usual
        self.owners = [variable for variable in variables for _ in range(variable.width)]
        self.columns = dict(zip((variable.name for variable in variables), column_slices(variables), strict=True))
        self.used = {self.owners[column].name for column in head.columns}
        self.listed = [variable for variable in variables if variable.always_listed or variable.name in self.used]
        self._choices = {
            variable.name: tuple(self._choices_for(variable)) for variable in self.listed if variable.rated
        }
        self._ranges = {variable.name: self.usual_ranges(variable) for variable in self.listed}

    def evidence(self, values: np.ndarray, probabilities: Mapping[str, float]) -> tuple[Evidence, ...]:
        steps = self.head.steps(values)
        if isinstance(self.head, LinearHead):
            entries = [(variable, effects, "") for variable, effects in self._summed(steps).items()]
        else:
            entries = [(self.owners[step.column], step.effects, self.condition(step)) for step in steps]
            unasked = [item for item in self.listed if item.always_listed and all(item is not at[0] for at in entries)]
            entries += [(variable, np.zeros(len(self.rule.sides)), "") for variable in unasked]
        evidence = []
        for variable, effects, condition in entries:
            own = values[self.columns[variable.name]]
            value = _value(variable, own)
            concept = (
                self._reading(variable, value, own, probabilities) if variable.rated and value is not None else None
            )
            usual = self._ranges[variable.name]
            evidence.append(Evidence(variable, value, tuple(effects.tolist()), usual, condition, concept))
        return tuple(evidence)

    def usual_ranges(self, variable: Variable) -> dict[str, tuple[float, float]]:
        if variable.kind is Kind.CATEGORY:
            return {}
        ranges = zip(self.rule.strata, self._usual[self.columns[variable.name].start].tolist(), strict=True)
        return {name: (low, high) for name, (low, high) in ranges if not math.isnan(low)}

    def level_at(self, column: int) -> str:
        variable = self.owners[column]
        return variable.levels[column - self.columns[variable.name].start] if variable.kind is Kind.CATEGORY else ""

    def condition(self, step: Step) -> str:
        """A tree's step in words."""
        assert step.cut is not None
        variable = self.owners[step.column]
        level = self.level_at(step.column)
        side = "above" if step.above else "at most"
        if level and not variable.rated:
            return level if step.above else f"not {level}"
        if level or variable.kind is Kind.YES_NO:
            return f"{level or 'present'} with a probability {side} {step.cut:.0%}"
        return f"{side} {amount(step.cut, variable.unit)}"

    def _summed(self, steps: Sequence[Step]) -> dict[Variable, np.ndarray]:
        totals = {variable.name: np.zeros(len(self.rule.sides)) for variable in self.listed}
        for step in steps:
            totals[self.owners[step.column].name] += step.effects
        return dict(zip(self.listed, totals.values(), strict=True))

    def _reading(
        self, variable: Variable, value: float | str, own: np.ndarray, probabilities: Mapping[str, float]
    ) -> ConceptReading:
        probability = probabilities.get(variable.name, float(own.max()))
        mark = probability >= 0.5 if variable.kind is Kind.YES_NO else value
        chance = None if variable.kind is Kind.GRADE else probability
        return ConceptReading(mark, chance, self._choices[variable.name], step=self.rule.step)

    def _choices_for(self, variable: Variable) -> Iterator[Choice]:
        for mark, own in _marks(variable) if isinstance(self.head, LinearHead) else ():
            values = np.zeros(len(self.owners))
            values[self.columns[variable.name]] = own
            effects = self._summed(self.head.steps(values))[variable]
            yield Choice(mark, mark if isinstance(mark, str) else own[0], tuple(effects.tolist()))


def _marks(variable: Variable) -> list[tuple[Mark, list[float]]]:
    """What a reader may say, each with the columns that it stands for."""
    low, high = variable.ends
    if variable.kind is Kind.CATEGORY:
        return list(zip(variable.levels, np.eye(variable.width).tolist(), strict=True))
    if variable.kind is Kind.GRADE:
        grades = np.linspace(low, high, min(round(high - low), _MOST_GRADE_STEPS) + 1).tolist()
        return [(grade, [grade]) for grade in grades]
    return [(False, [low]), (True, [high])]


def _value(variable: Variable, own: np.ndarray) -> float | str | None:
    if math.isnan(own[0]):
        return None
    return variable.levels[own.argmax()] if variable.kind is Kind.CATEGORY else float(own[0])
