"""Whether decisions, and the values behind them, hang on one pixel of an outline."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.results import FEWEST_TO_TELL, Finding, too_few
from pellucid.core.tables import Table
from pellucid.evidence.source import Audit, AuditInput
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import all_usable
from pellucid.validation.metrics import cell, intraclass_correlation

_MOST_UNFLAGGED = 0.02
_MOST_CHANGED = 0.1
_GOOD_AGREEMENT = 0.75
_MOVES = {"eroded": False, "dilated": True}


def _findings(audited: AuditInput) -> Iterator[Finding]:
    moved = list(
        all_usable(audited.runner.map_cases(partial(_moved, audited.decide), audited.sample, "Moving borders"))
    )
    readings = [(first, *after) for first, after in zip(audited.sample_explanations, moved, strict=True)]
    yield _decisions(readings)
    yield _agreement(readings)


BORDER = Audit("border", _findings)


def _moved(decide: Callable[[Subject], Explanation], case: Case) -> list[Explanation]:
    subject = Subject(case)
    results = []
    for outwards in _MOVES.values():
        try:
            results.append(decide(subject.with_border_moved(outwards)))
        except InputError:
            results.append(decide(subject))  # too small to measure once it is shrunk
    return results


def _decisions(readings: Sequence[Sequence[Explanation]]) -> Finding:
    title = "Does a decision hang on one pixel of the outline?"
    changed = np.array(
        [[first.rule.differ(first.class_scores, after.class_scores) for after in rest] for first, *rest in readings]
    )
    flagged = np.array([first.review for first, *_ in readings])
    rows = [
        (move, float(own.mean()), float((own & ~flagged).mean())) for move, own in zip(_MOVES, changed.T, strict=True)
    ]
    either = float(changed.any(axis=1).mean())
    unflagged = float((changed.any(axis=1) & ~flagged).mean())
    table = Table(
        title, ("Outline", "Decisions changed", "And not sent for review"), (*rows, ("either", either, unflagged))
    )
    figures = {
        "decisions changed": either,
        "changed and unflagged": unflagged,
        "sent for review": float(flagged.mean()),
    }
    if len(readings) < FEWEST_TO_TELL:
        return too_few("border", title, len(readings), figures, table)
    concern = unflagged > _MOST_UNFLAGGED or either > _MOST_CHANGED
    meaning = (
        f"Moving the outline in or out by a pixel changes {either:.0%} of {len(readings)} decisions, and "
        f"{unflagged:.0%} change without having been sent for review, so "
        f"{'much depends' if concern else 'little depends'} on who drew it. In all, {flagged.mean():.0%} are sent."
    )
    return Finding("border", title, meaning, concern, figures, table)


def _agreement(readings: Sequence[Sequence[Explanation]]) -> Finding:
    title = "Do the values stay the same under that move?"
    values: dict[str, list[list[float]]] = {}
    titles = {}
    for explanations in readings:
        seen = [{item.name: item for item in explanation.evidence} for explanation in explanations]
        for name, item in seen[0].items():
            found = [value for each in seen if name in each and isinstance(value := each[name].value, float)]
            if item.variable.region and len(found) == len(seen):
                values.setdefault(name, []).append(found)
                titles[name] = item.variable.title
    figures = {name: cell(intraclass_correlation(np.array(found))) for name, found in values.items()}
    rows = tuple((titles[name], name, figure) for name, figure in figures.items())
    note = "ICC(2,1), for absolute agreement among the drawn, eroded and dilated outlines."
    table = Table(title, ("Evidence", "Name", "Intraclass correlation"), rows, note)
    known = {name: figure for name, figure in figures.items() if figure is not None}
    if len(readings) < FEWEST_TO_TELL or not known:
        return too_few("border_agreement", title, len(readings) if known else 0, figures, table)
    loose = [titles[name] for name, figure in known.items() if figure < _GOOD_AGREEMENT]
    verdict = f"Under {_GOOD_AGREEMENT}, and so to be read with care: {', '.join(loose)}." if loose else "That is good."
    meaning = f"In {len(readings)} cases, the lowest intraclass correlation is {min(known.values()):.2f}. {verdict}"
    return Finding("border_agreement", title, meaning, bool(loose), figures, table)
