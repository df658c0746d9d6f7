"""A person overrules the model on a concept, and the decision follows. report/templates/case.js does the same."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from pellucid.core.classes import find_name
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Evidence, Explanation

Explained = TypeVar("Explained", bound=Explanation)


def corrected(explanation: Explained, marks: Mapping[str, bool]) -> Explained:
    names = [item.name for item in explanation.evidence if item.concept]
    known = {}
    for name, present in marks.items():
        found = find_name(name, names)
        if found is None:
            choices = f"Its concepts are: {', '.join(names)}." if names else "Only a concept model takes corrections."
            raise UsageError(f"The model has no concept '{name}'. {choices}")
        if present not in (True, False):
            raise UsageError(f"The mark for '{name}' is {present!r}. Give True for present or False for absent.")
        known[found] = bool(present)
    evidence = tuple(_marked(item, known[item.name]) if item.name in known else item for item in explanation.evidence)
    return replace(explanation, evidence=evidence)


def _marked(item: Evidence, present: bool) -> Evidence:
    assert item.concept is not None
    value = item.concept.value_if_present if present else item.concept.value_if_absent
    effects = tuple(value * weight for weight in item.concept.weights)
    return replace(item, value=value, effects=effects, concept=replace(item.concept, present=present, corrected=True))


def smallest_flip(explanation: Explanation) -> dict[str, bool] | None:
    """The fewest marks that would change the decision, or None where none can.

    Contributions add, so against each rival class the largest gains first are the fewest.
    """
    chosen = int(explanation.rule.choose(explanation.class_scores))
    flips = []
    for rival in range(len(explanation.rule.classes)):
        moves = []
        for item in (item for item in explanation.evidence if item.concept and rival != chosen):
            changes = [np.subtract(_marked(item, present).effects, item.effects) for present in (False, True)]
            gains = [change[rival] - change[chosen] for change in changes]
            present = bool(gains[1] > gains[0])
            moves.append((gains[present], item.name, present, changes[present]))
        marks, scores = {}, explanation.class_scores
        for gain, name, present, change in sorted(moves, key=lambda move: -move[0]):
            if gain <= 0:
                break
            marks[name], scores = present, scores + change
            if explanation.rule.choose(scores) != chosen:
                flips.append(marks)
                break
    return min(flips, key=len, default=None)
