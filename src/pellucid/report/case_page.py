"""The case report."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pellucid.core.explanation import Choice, Evidence, Explanation
from pellucid.core.tables import Table
from pellucid.core.wording import mark_in_words
from pellucid.report import narrative
from pellucid.report.atlas import Example
from pellucid.report.pages import render
from pellucid.report.viewer import picture_data, places_data

_MOST_ROWS = 20
_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Listing:
    """A case's place in a list of cases. Its neighbours' pages lie in its own folder."""

    list_page: str  # the address from the case's page
    label: str | None
    previous: str | None
    next: str | None


def case_page(
    explanation: Explanation,
    listing: Listing | None = None,
    similar: Table | None = None,
    examples: Mapping[str, Sequence[Example]] | None = None,
) -> str:
    """The page holds the model's own decision, and applies a reader's corrections to it as it opens."""
    own = explanation.uncorrected or explanation
    parts = own.contributions
    picture = own.picture
    is_path = any(item.condition for item in own.evidence)
    order = sorted(range(len(parts)), key=lambda at: 0 if is_path else -abs(parts[at].contribution))
    shown = [at for place, at in enumerate(order) if place < _MOST_ROWS or parts[at].evidence.variable.always_listed]
    choices = [_choices(item) for item in explanation.evidence]
    marks = {
        at: [choice.mark for choice in choices[at]].index(item.concept.mark)
        for at, item in enumerate(explanation.evidence)
        if item.concept and item.concept.corrected
    }
    identity = repr((own.id, own.model.fingerprint, [(item.name, item.effects) for item in own.evidence], marks))
    places = places_data([own.evidence[at] for at in shown], picture) if picture else []
    data = {
        "id": own.id,
        "key": hashlib.sha256(identity.encode()).hexdigest()[:24],
        "classes": own.rule.classes,
        "threshold": own.rule.threshold,
        "logPriors": own.rule.log_priors,
        "baselines": own.class_baselines,
        "evidence": [_evidence_data(*pair) for pair in zip(own.evidence, choices, strict=True)],
        "places": dict(zip(shown, places, strict=False)),
        "picture": picture and picture_data(picture),
    }
    return render(
        "case.html",
        title=f"Case {own.id}",
        model=own.model,
        case=own,
        parts=parts,
        shown=shown,
        further=[at for at in order if at not in shown],
        choices=choices,
        words=narrative,
        mark_in_words=mark_in_words,
        is_path=is_path,
        listing=listing,
        similar=similar,
        examples={
            name: [item for item in found if item.id != own.id][:_MOST_EXAMPLES]
            for name, found in (examples or {}).items()
        },
        data=data,
        marks=marks,
    )


def _choices(item: Evidence) -> list[Choice]:
    """With a reader's own grade, where that lies between the steps."""
    if item.concept is None:
        return []
    choices = list(item.concept.choices)
    mark = item.concept.mark
    if item.concept.corrected and all(choice.mark != mark for choice in choices):
        assert item.value is not None
        choices.append(Choice(mark, item.value, item.effects))
    return choices


def _evidence_data(item: Evidence, choices: list[Choice]) -> dict[str, Any]:
    return {
        "name": item.variable.title,
        "column": f"concept:{item.name}",
        "effects": item.effects,
        "scored": item.concept and item.call,
        "choices": [{"words": mark_in_words(choice.mark), "effects": choice.effects} for choice in choices],
    }
