"""Whether cases that are to be scored were trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

from pellucid.core.cases import Case
from pellucid.core.errors import InputError
from pellucid.runtime.runner import Runner
from pellucid.validation.inspection import Inspected
from pellucid.validation.roster import Roster

_MOST_NAMED = 50


@dataclass(frozen=True)
class Overlap:
    extent: str  # the rest of a sentence that starts with who was trained
    names: Sequence[str]  # for the terminal, and never for a page


def find_overlap(
    rosters: Sequence[Roster],
    cases: Sequence[Case],
    seen: Inspected,
    patient_keys: Sequence[Sequence[str]],
    runner: Runner,
) -> Overlap | None:
    how = "trained or calibrated" if any(roster.calibrated for roster in rosters) else "trained"
    if rows := sorted({row for roster in rosters for row in roster.known_rows(cases, seen, runner)}):
        names = [f"'{cases[row].id}'" for row in rows]
        return Overlap(f"was {how} on {len(rows)} of these {len(cases)} cases", names)
    for roster in rosters:
        rows, beyond_chance = roster.patient_rows(patient_keys)
        if beyond_chance:
            names = [_patient_of(cases[row]) for row in rows]
            return Overlap(f"was {how} on {len(rows)} patient(s) whose ids match these", names)
    return None


def judge_overlap(who: str, overlap: Overlap | None, allow_seen: bool) -> tuple[str, ...]:
    """Refuse it or, where the user insists, give the warning that the results must carry."""
    if overlap is None:
        return ()
    if allow_seen:
        return (f"Warning: {who[0].lower()}{who[1:]} {overlap.extent}, so these figures are too good.",)
    more = ", and more" if len(overlap.names) > _MOST_NAMED else ""
    raise InputError(
        f"{who} {overlap.extent}, so the figures would be too good: {', '.join(overlap.names[:_MOST_NAMED])}{more}. "
        "Leave them out, or insist with --allow-seen. If two cohorts only number their patients alike, give one of "
        "them a prefix."
    )


def _patient_of(case: Case) -> str:
    return f"'{case.patient}'" if case.patient else f"the patient of '{case.id}'"
