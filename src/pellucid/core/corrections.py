"""A person overrules a concept, and the decision follows. report/templates/corrections.js does the same."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from pellucid.core.classes import find_concept, folded
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Choice, Evidence, Explanation
from pellucid.core.numbers import small_number
from pellucid.core.variables import Kind, Mark
from pellucid.core.wording import mark_in_words

_YES_NO_WORDS = {
    **dict.fromkeys(["present", "yes", "true", "1", "1.0"], True),
    **dict.fromkeys(["absent", "no", "false", "0", "0.0"], False),
}


def corrected[Explained: Explanation](
    explanation: Explained, marks: Mapping[str, Mark], wholly: bool = False
) -> Explained:
    """`wholly` also takes the doubt out of a concept that is marked as the model calls it."""
    if not marks:
        return explanation
    own = explanation.uncorrected or explanation
    concepts = {item.name: item for item in own.evidence if item.concept}
    changed = {}
    for name, mark in marks.items():
        found = find_concept(name, list(concepts))
        if found is None:
            listed = f"Its concepts are: {', '.join(concepts)}." if concepts else "Only concepts take corrections."
            raise UsageError(f"The model has no concept '{name}'. {listed}")
        choice = _choice(concepts[found], mark)
        changed[found] = _marked(concepts[found], choice if wholly else _unless_agreed(concepts[found], choice))
    evidence = tuple(changed.get(item.name, item) for item in explanation.evidence)
    return replace(explanation, evidence=evidence, uncorrected=own)


def choices_of(item: Evidence) -> list[Choice]:
    """What a reader may say of the model's own reading."""
    return [_unless_agreed(item, choice) for choice in item.concept.choices] if item.concept else []


def _unless_agreed(item: Evidence, choice: Choice) -> Choice:
    """A reader who agrees with the model changes nothing."""
    assert item.value is not None
    return Choice(choice.mark, item.value, item.effects) if mark_in_words(choice.mark) == item.call else choice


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
    """The fewest marks that would change the decision, each moved no further than it must be. None where none can."""
    flips = [_flip(explanation, *way) for way in explanation.rule.ways_out(explanation.class_scores)]
    return min(filter(None, flips), key=len, default=None)


def _flip(explanation: Explanation, gainer: int, loser: int) -> dict[str, Mark]:
    """Contributions add, so the largest gains first are the fewest."""
    rule = explanation.rule
    evidence = explanation.evidence

    def gain(at: int, choice: Choice) -> float:
        change = np.subtract(choice.effects, evidence[at].effects)
        return float(change[gainer] - change[loser])

    def flips(chosen: Mapping[int, Choice]) -> bool:
        changes = (np.subtract(choice.effects, evidence[at].effects) for at, choice in chosen.items())
        return bool(rule.choose(explanation.class_scores + sum(changes)) != rule.choose(explanation.class_scores))

    useful = {
        at: sorted((choice for choice in choices_of(item) if gain(at, choice) > 0), key=partial(gain, at))
        for at, item in enumerate((explanation.uncorrected or explanation).evidence)
    }
    chosen: dict[int, Choice] = {}
    for at in sorted((at for at in useful if useful[at]), key=lambda at: -gain(at, useful[at][-1])):
        chosen[at] = useful[at][-1]
        if flips(chosen):
            for eased in reversed(chosen):
                chosen[eased] = next(choice for choice in useful[eased] if flips({**chosen, eased: choice}))
            return {evidence[at].name: choice.mark for at, choice in chosen.items()}
    return {}
