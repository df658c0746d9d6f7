"""The paragraph, built from an explanation and from nothing else."""

from collections.abc import Sequence

import numpy as np

from pellucid.core.decision import softmax
from pellucid.core.explanation import Contribution, Explanation
from pellucid.core.wording import amount, span

_WORTH_A_MENTION = 0.05
_MOST_MENTIONED = 3
_COUNTS_THOUGH_ABSENT = 0.25


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model can know."""
    return (
        "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{int(probability * 100 + 0.5)}%"
    )


def _towards_prediction(explanation: Explanation) -> int:
    return 1 if explanation.rule.classes[explanation.contrast[0]] == explanation.prediction else -1


def paper_shares(explanation: Explanation) -> list[float]:
    """The concept paper's percentages: a softmax of what each concept gives the predicted class."""
    given = np.array([part.contribution for part in explanation.contributions]) * _towards_prediction(explanation)
    return list((100 * softmax(given)).tolist()) if len(given) else []


def paragraph(explanation: Explanation) -> str:
    sentences = [
        f"The model decides {explanation.prediction}, with a probability of {percent(explanation.probability)}."
    ]
    if explanation.unfamiliar:
        sentences = [f"The model would decide {explanation.prediction}, but this case is outside what it knows."]
    elif explanation.probability < 0.5 and explanation.rule.positive:
        sentences.append(
            f"That is under one half, but the threshold is set to miss fewer cases of {explanation.prediction}."
        )
    parts = explanation.contributions
    if any(part.evidence.concept for part in parts):
        sentences += _concept_sentences(explanation)
    elif any(part.evidence.condition for part in parts):
        path = [f"{_lower_first(part.evidence.meaning)} is {part.evidence.condition}" for part in parts]
        sentences.append(f"The tree's path: {'; then '.join(path)}.")
    else:
        sentences += [_feature_sentence(explanation, part) for part in _weightiest(parts)[:_MOST_MENTIONED]]
    return " ".join(sentences)


def _weightiest(parts: Sequence[Contribution]) -> list[Contribution]:
    return sorted(parts, key=lambda part: -abs(part.contribution))


def _favoured(explanation: Explanation, part: Contribution) -> str:
    return explanation.rule.classes[explanation.contrast[part.contribution < 0]]


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _listed(names: Sequence[str]) -> str:
    # Concept names may hold "and" themselves.
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])}, and {names[-1]}"


def _feature_sentence(explanation: Explanation, part: Contribution) -> str:
    item, favoured = part.evidence, _favoured(explanation, part)
    usual = f", where it is usually {span(*item.usual[favoured], item.unit)}" if item.usual else ""
    return f"{item.meaning or item.name}: {amount(item.value, item.unit)}. That points to {favoured}{usual}."


def _concept_sentences(explanation: Explanation) -> list[str]:
    groups: dict[str, list[str]] = {}
    absent, doubtful = [], []
    for part in _weightiest(explanation.contributions):
        reading = part.evidence.concept
        assert reading is not None
        name = part.name + (" (marked by the reader)" if reading.corrected else "")
        if reading.present:
            weighty = abs(part.contribution) >= _WORTH_A_MENTION
            bearing = f"in favour of {_favoured(explanation, part)}" if weighty else "with little weight either way"
            groups.setdefault(bearing, []).append(name)
        elif not reading.corrected and abs(part.contribution) >= _COUNTS_THOUGH_ABSENT:
            doubtful.append(f"{name} ({percent(reading.probability)}, towards {_favoured(explanation, part)})")
        else:
            absent.append(name)
    sentences = [f"Present, {bearing}: {_listed(names)}." for bearing, names in groups.items()]
    sentences = sentences or ["It scores none of its concepts as present."]
    if doubtful:
        sentences.append(f"Scored as absent, but with enough doubt to count: {_listed(doubtful)}.")
    if absent and groups:
        sentences.append(f"Scored as absent: {_listed(absent)}.")
    return sentences
