"""A person overrules the model on a concept, and the decision follows. report/templates/case.js does the same."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pellucid.core.classes import find_concept, folded
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Choice, Evidence, Explanation
from pellucid.core.numbers import small_number
from pellucid.core.variables import Kind, Mark
from pellucid.core.wording import mark_in_words

Explained = TypeVar("Explained", bound=Explanation)

_YES_NO_WORDS = {
    **dict.fromkeys(["present", "yes", "true", "1", "1.0"], True),
    **dict.fromkeys(["absent", "no", "false", "0", "0.0"], False),
}


def corrected(explanation: Explained, marks: Mapping[str, Mark]) -> Explained:
    if not marks:
        return explanation
    concepts = {item.name: item for item in explanation.evidence if item.concept}
    changed = {}
    for name, mark in marks.items():
        found = find_concept(name, list(concepts))
        if found is None:
            listed = f"Its concepts are: {', '.join(concepts)}." if concepts else "Only concepts take corrections."
            raise UsageError(f"The model has no concept '{name}'. {listed}")
        changed[found] = _marked(concepts[found], _choice(concepts[found], mark))
    evidence = tuple(changed.get(item.name, item) for item in explanation.evidence)
    return replace(explanation, evidence=evidence, uncorrected=explanation.uncorrected or explanation)


def _choice(item: Evidence, mark: Mark) -> Choice:
    assert item.concept is not None
    choices = item.concept.choices
    word = folded(str(mark))
    if not choices:
        raise UsageError("A tree takes no corrections, as one would change its path. Train with --head linear.")
    if item.variable.kind is Kind.GRADE:
        grade = small_number(word)
        low, high = item.variable.ends
        if grade is None or not low <= grade <= high:
            raise UsageError(f"The mark for '{item.name}' is {mark!r}. Give a grade from {low:g} to {high:g}.")
        step = np.subtract(choices[-1].effects, choices[0].effects) / (high - low)
        return Choice(grade, grade, tuple((choices[0].effects + step * (grade - low)).tolist()))
    for choice in choices:
        if choice.mark is _YES_NO_WORDS.get(word) or folded(str(choice.mark)) == word:
            return choice
    allowed = " or ".join(mark_in_words(choice.mark) for choice in choices)
    raise UsageError(f"The mark for '{item.name}' is {mark!r}. Give {allowed}.")


def _marked(item: Evidence, choice: Choice) -> Evidence:
    assert item.concept is not None
    reading = replace(item.concept, mark=choice.mark, corrected=True)
    return replace(item, value=choice.value, effects=choice.effects, concept=reading)


def smallest_flip(explanation: Explanation) -> dict[str, Mark] | None:
    """The fewest marks that would change the decision, or None where none can.

    Contributions add, so against each rival class the largest gains first are the fewest.
    """
    chosen = int(explanation.rule.choose(explanation.class_scores))
    flips = []
    for rival in range(len(explanation.rule.classes)):
        moves = []
        for item in explanation.evidence:
            if item.concept and item.concept.choices and rival != chosen:
                best = max(item.concept.choices, key=lambda choice: choice.effects[rival] - choice.effects[chosen])
                change = np.subtract(best.effects, item.effects)
                moves.append((change[rival] - change[chosen], item.name, best.mark, change))
        marks = {}
        scores = explanation.class_scores
        for gain, name, mark, change in sorted(moves, key=lambda move: -move[0]):
            if gain <= 0:
                break
            marks[name] = mark
            scores = scores + change
            if explanation.rule.choose(scores) != chosen:
                flips.append(marks)
                break
    return min(flips, key=len, default=None)
