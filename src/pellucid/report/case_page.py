"""The case report."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from pellucid.core.cases import ONLY_IMAGE
from pellucid.core.corrections import choices_of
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


@dataclass(frozen=True)
class Similar:
    table: Table
    pictures: Sequence[str]  # a data address for each row


def case_page(
    explanation: Explanation,
    listing: Listing | None = None,
    similar: Similar | None = None,
    examples: Mapping[str, Sequence[Example]] | None = None,
) -> str:
    """The page holds the model's own decision, and applies a reader's corrections to it as it opens."""
    own = explanation.uncorrected or explanation
    parts = own.contributions
    is_path = any(item.condition for item in own.evidence)
    order = sorted(range(len(parts)), key=lambda at: 0 if is_path else -abs(parts[at].contribution))
    shown = [at for place, at in enumerate(order) if place < _MOST_ROWS or parts[at].evidence.variable.always_listed]
    choices = [_choices(*pair) for pair in zip(own.evidence, explanation.evidence, strict=True)]
    marks = {
        at: [choice.mark for choice in choices[at]].index(item.concept.mark)
        for at, item in enumerate(explanation.evidence)
        if item.concept and item.concept.corrected
    }
    identity = repr((own.id, own.model.fingerprint, [(item.name, item.effects) for item in own.evidence], marks))
    data = {
        "id": own.id,
        "key": hashlib.sha256(identity.encode()).hexdigest()[:24],
        "rule": {
            **msgspec.to_builtins(own.rule),
            **{name: getattr(own.rule, name) for name in ("outcome", "sides", "strata", "step", "decimals")},
        },
        "baselines": own.class_baselines,
        "evidence": [_evidence_data(*pair) for pair in zip(own.evidence, choices, strict=True)],
        "images": [_image_data(own.in_image(name), name, shown) for name in own.pictures],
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


def _image_data(explanation: Explanation, name: str, shown: Sequence[int]) -> dict[str, Any]:
    picture = explanation.pictures[name]
    places = places_data([explanation.evidence[at] for at in shown], picture)
    for at, place in zip(shown, places, strict=True):
        if (images := explanation.evidence[at].variable.images) and name not in images:
            place["caption"] = f"It is read in '{images[0]}', and not here."
    return {
        "name": "" if name == ONLY_IMAGE else name,
        "picture": picture_data(picture),
        "places": dict(zip(shown, places, strict=True)),
    }


def _choices(own: Evidence, marked: Evidence) -> list[Choice]:
    """With a reader's own grade, where that lies between the steps."""
    choices = choices_of(own)
    if marked.concept and marked.concept.corrected and all(item.mark != marked.concept.mark for item in choices):
        assert marked.value is not None
        choices.append(Choice(marked.concept.mark, marked.value, marked.effects))
    return choices


def _evidence_data(item: Evidence, choices: list[Choice]) -> dict[str, Any]:
    return {
        "name": item.variable.title,
        "column": f"concept:{item.name}",
        "effects": item.effects,
        "scored": item.concept and item.call,
        "choices": [{"words": mark_in_words(choice.mark), "effects": choice.effects} for choice in choices],
    }
