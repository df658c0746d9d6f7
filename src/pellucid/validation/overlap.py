"""Whether cases that are to be scored were trained on."""

from collections.abc import Sequence

from pellucid.core.cases import Cohort
from pellucid.core.errors import InputError
from pellucid.runtime.runner import Runner
from pellucid.validation.inspection import Inspected
from pellucid.validation.roster import Roster


def overlap(
    rosters: Sequence[Roster], cohort: Cohort, seen: Inspected, patient_keys: Sequence[Sequence[str]], runner: Runner
) -> str:
    """What was trained on, as the rest of a sentence; or nothing."""
    rows = sorted({row for roster in rosters for row in roster.known_rows(cohort.cases, seen, runner)})
    if rows:
        return f"was trained on {len(rows)} of these {len(cohort)} cases, such as '{cohort.cases[rows[0]].id}'"
    if patients := max((roster.shared_patients(patient_keys) for roster in rosters), default=0):
        return f"was trained on about {patients} patient(s) with the same ids as these"
    return ""


def judge_overlap(who: str, shared: str, allow_seen: bool) -> tuple[str, ...]:
    """Refuse it or, where the user insists, give the warning that the results must carry."""
    if shared and not allow_seen:
        raise InputError(
            f"{who} {shared}, so the figures would be too good. Give other cases, or insist with --allow-seen. If two "
            "cohorts only number their patients alike, give one of them a prefix."
        )
    return (f"Warning: {who[0].lower()}{who[1:]} {shared}, so these figures are too good.",) if shared else ()
