"""The paragraph, built from an explanation and from nothing else."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import NOT_RULED_OUT, Contribution, Evidence, Explanation
from pellucid.core.scale_rules import GradeRule
from pellucid.core.variables import Kind
from pellucid.core.wording import amount, lower_first, mark_in_words, percent, span

_WORTH_A_MENTION = 0.05  # of the rule's step
_MOST_MENTIONED = 3
_FEWEST_FOR_A_PERCENT = 20


def _towards_prediction(explanation: Explanation) -> int:
    return -1 if explanation.rule.sides[explanation.contrast[1]] == explanation.prediction else 1


def paper_shares(explanation: Explanation) -> list[float]:
    """The concept paper's percentages: a softmax of what each concept gives the predicted class."""
    given = np.array([part.contribution for part in explanation.contributions]) * _towards_prediction(explanation)
    return list((100 * softmax(given)).tolist()) if len(given) else []


def value_in_words(item: Evidence) -> str:
    if item.value is None:
        return "not known"
    if isinstance(item.value, str):
        return item.value
    if item.variable.kind is Kind.GRADE:
        return f"{item.value:.1f} on a scale of {span(*item.variable.ends)}"
    return (item.variable.zero_means if item.value == 0 else "") or amount(item.value, item.unit)


def usual_in_words(item: Evidence, name: str) -> str:
    """A class's middle 80%."""
    low, high = item.usual[name]
    if item.variable.kind is Kind.GRADE:
        low = round(low, 1)
        high = round(high, 1)
    return (item.variable.zero_means if high == 0 else "") or span(low, high, item.unit)


def usual_sentence(item: Evidence, is_scale: bool) -> str:
    """Of a scale's groups, the two ends say enough."""
    names = list(item.usual)
    shown = dict.fromkeys(names[:1] + names[-1:] if is_scale else names)
    ranges = [f"{usual_in_words(item, name)} ({name})" for name in shown]
    return f"Usually {', '.join(ranges)}." if ranges else ""


def decision_in_words(explanation: Explanation) -> str:
    return f"{explanation.headline} ({explanation.rule.details(explanation.class_scores)})"


def reliability_in_words(item: Evidence) -> str:
    if not is_weightless(item):
        return record_in_words(item)
    why = "The model gives it no weight" if item.variable.priority else "That is too poor, so it is given no weight"
    return f"{record_in_words(item)} {why}, and a correction cannot change the answer."


def is_weightless(item: Evidence) -> bool:
    choices = item.concept.choices if item.concept else ()
    return not any(item.effects) and not any(any(choice.effects) for choice in choices)


def record_in_words(item: Evidence) -> str:
    """How often the call that is made here was right, in cases that the reader was not fitted to."""
    variable = item.variable
    assert item.concept is not None
    if not variable.calls or not any(record.made for record in variable.calls):
        figure = "" if variable.reliability is None else f" Its AUC was {variable.reliability:.2f}."
        return f"How often this call is right was not measured.{figure}"
    if variable.kind is Kind.GRADE:
        (record,) = variable.calls
        return f"Within one point of its raters in {_share(record.right, record.made)}."
    mark = item.concept.mark
    call = variable.levels.index(mark) if isinstance(mark, str) else int(mark)
    record = variable.calls[call]
    words = mark_in_words(mark)
    subject = "A chance under 50%" if item.call == NOT_RULED_OUT else f'"{words.capitalize()}"'
    verb = "meant absent" if item.call == NOT_RULED_OUT else "was right"
    said = f"{subject} {verb} in {_share(record.right, record.made)}" if record.made else ""
    said = said or f'It never said "{words}" when tested'
    # A rare sign is nearly always rightly called absent, even by a reader that never finds it.
    present = variable.calls[1] if variable.kind is Kind.YES_NO else None
    return f"{said}; where present, it was found in {_share(present.right, present.true)}." if present else f"{said}."


def _share(count: int, total: int) -> str:
    return f"{count / total:.0%} of {total} cases" if total >= _FEWEST_FOR_A_PERCENT else f"{count} of {total} cases"


def runs_in_words(numbers: Sequence[int]) -> str:
    """Such as 3 to 7, 9."""
    runs = np.split(np.array(numbers), np.flatnonzero(np.diff(numbers) > 1) + 1)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def paragraph(explanation: Explanation) -> str:
    own = explanation.uncorrected or explanation
    verb = "decide" if isinstance(own.rule, DecisionRule) else "estimate"
    sentences = [f"The model {verb}s {decision_in_words(own)}."]
    if explanation.unfamiliar:
        sentences = [f"The model would {verb} {own.headline}, but this case is outside what it knows."]
    if explanation.uncorrected:
        sentences.append(f"With the reader's corrections, the decision is {decision_in_words(explanation)}.")
    is_less_likely = (explanation.probability or 0) < max(explanation.probabilities.values(), default=0)
    if is_less_likely and not explanation.unfamiliar and isinstance(own.rule, GradeRule):
        sentences.append("Another grade is likelier, but the thresholds give each grade as often as it occurs.")
    elif is_less_likely and not explanation.unfamiliar:
        sentences.append(
            f"Another class is likelier, but the threshold is set to miss fewer cases of {explanation.prediction}."
        )
    parts = explanation.contributions
    if path := [part.evidence for part in parts if part.evidence.condition]:
        steps = (f"{lower_first(item.variable.title)} is {item.condition}" for item in path)
        return " ".join([*sentences, f"The tree's path: {'; then '.join(steps)}."])
    measured = _weightiest([part for part in parts if not part.evidence.is_yes_no and part.contribution])
    mentioned = [
        part for part in measured[1:_MOST_MENTIONED] if abs(part.contribution) >= 2 * _WORTH_A_MENTION * own.rule.step
    ]
    marked = [part for part in measured[1:] if part.evidence.concept and part.evidence.concept.corrected]
    sentences += [
        _value_sentence(explanation, part)
        for part in {part.name: part for part in (*measured[:1], *mentioned, *marked)}.values()
    ]
    if yes_no := [part for part in parts if part.evidence.is_yes_no]:
        sentences += _concept_sentences(explanation, yes_no)
    if idle := [
        item.name for item in explanation.evidence if item.concept and item.concept.corrected and is_weightless(item)
    ]:
        sentences.append(f"The model gives no weight to {_listed(idle)}, so marking that changes nothing.")
    return " ".join(sentences)


def _weightiest(parts: Sequence[Contribution]) -> list[Contribution]:
    return sorted(parts, key=lambda part: -abs(part.contribution))


def _favoured(explanation: Explanation, part: Contribution) -> str:
    return explanation.rule.sides[explanation.contrast[part.contribution < 0]]


def _listed(names: Sequence[str]) -> str:
    # Concept names may hold "and" themselves.
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])}, and {names[-1]}"


def _value_sentence(explanation: Explanation, part: Contribution) -> str:
    item = part.evidence
    favoured = _favoured(explanation, part)
    title = part.evidence.variable.title
    marked = " (marked by the reader)" if item.concept and item.concept.corrected else ""
    usual = f", where it is usually {usual_in_words(item, favoured)}" if favoured in item.usual else ""
    return f"{title[:1].upper()}{title[1:]}: {value_in_words(item)}{marked}. That points to {favoured}{usual}."


def _concept_sentences(explanation: Explanation, parts: Sequence[Contribution]) -> list[str]:
    groups: dict[str, list[str]] = {}
    absent = []
    doubtful = []
    for part in _weightiest(parts):
        reading = part.evidence.concept
        assert reading is not None and reading.probability is not None
        name = part.name + (" (marked by the reader)" if reading.corrected else "")
        if reading.present:
            weighty = abs(part.contribution) >= _WORTH_A_MENTION * explanation.rule.step
            bearing = f"in favour of {_favoured(explanation, part)}" if weighty else "with little weight either way"
            groups.setdefault(bearing, []).append(name)
        elif part.evidence.call == NOT_RULED_OUT:
            bearing = f", towards {_favoured(explanation, part)}" if part.contribution else ""
            doubtful.append(f"{name} ({percent(reading.probability)}{bearing})")
        else:
            absent.append(name)
    sentences = [f"Present, {bearing}: {_listed(names)}." for bearing, names in groups.items()]
    only_concepts = len(parts) == len(explanation.evidence)
    if only_concepts and not groups:
        sentences.append("It scores none of its concepts as present.")
    if doubtful:
        sentences.append(f"Not ruled out, and so counted in part: {_listed(doubtful)}.")
    if absent and (groups or not only_concepts):
        sentences.append(f"Scored as absent: {_listed(absent)}.")
    return sentences
