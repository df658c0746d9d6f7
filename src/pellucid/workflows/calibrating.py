"""Fitting a model's probabilities and threshold to another clinic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from scipy.special import logit

from pellucid.core.cases import Cohort, Split
from pellucid.core.decision import DecisionRule, Rule
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.tables import Table
from pellucid.model.provenance import LocalCalibration
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.outcome import Outcome
from pellucid.report.metric_titles import METRIC_TITLES
from pellucid.runtime.runner import all_usable
from pellucid.runtime.running import running
from pellucid.settings.commands import Calibrating
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.calibration import Calibration, check_positives
from pellucid.validation.folds import grouped_folds
from pellucid.validation.identity import Identities
from pellucid.validation.inspection import inspect_cases, readable
from pellucid.validation.roster import Roster
from pellucid.workflows.arguments import as_path, cohort_from, public
from pellucid.workflows.held_out import held_out
from pellucid.workflows.keywords import CalibrateKeywords, Data, Location
from pellucid.workflows.model import Model
from pellucid.writing.container import claim_container

# In patients of the rarest class or grade, in events, or for a number in patients.
_FEWEST = {"class": 5, "grade": 3, "number": 12, "survival": 8}
_ENOUGH = 25
_ENOUGH_FOR_A_SLOPE = 100
_FOLDS = 10
_SHOWN = ("sensitivity", "specificity", "balanced_accuracy", "brier", "calibration_intercept", "calibration_slope")


@dataclass(frozen=True, eq=False, repr=False)
class CalibratedModel(Model):
    before_and_after: Table | None = None


@public(Training, Calibrating, ReadOptions, Writing, Running)
def calibrate(
    model: Model, data: Data, out: Location | None = None, **options: Unpack[CalibrateKeywords]
) -> CalibratedModel:
    """Fit the probabilities and threshold of `model` to the cases of `data`, less its test rows. `out` is a file."""
    asked = parsed(Calibrating, options)
    old = model.classifier
    outcome = _outcome(old.outcome, old.rule, asked)
    cohort = cohort_from(data, options)
    overwrite = parsed(Writing, options).overwrite
    if out is not None:
        claim_container(as_path(out), "model", cohort.files, overwrite)
    local = model.with_covariates(cohort, {}).where(Split.TRAIN, Split.VALIDATION, None)
    if not local.cases:
        raise InputError("Every row is marked 'test', and those are kept for 'evaluate'. Mark some 'train'.")
    local = outcome.as_learnt(replace(local, cases=tuple(map(old.with_own_rois, local.cases))), old.rule)
    with running(parsed(Running, options)) as runner:
        seen = readable(inspect_cases(local.cases, runner))
        patient_keys = Identities.of(local, seen).patient_keys
        local = held_out(local, model.provenance.rosters, (), runner, allow_seen=False)
        count = _enough(outcome, local)
        before = list(all_usable(old.predict(local.cases, runner)))
    with_slope = count >= _ENOUGH_FOR_A_SLOPE
    scores = np.array([said.class_scores for said in before])
    calibration, rule = outcome.link(scores, local, keep_scale=not with_slope)
    outcome.check_rule(rule, calibration.apply(scores))
    after = _out_of_fold(outcome, local, before, with_slope, parsed(Training, options).seed)
    table = _before_and_after(outcome, local, before, after, _note(outcome, len(local), count, asked))
    if asked.prevalence:
        assert isinstance(rule, DecisionRule)
        shift = float(logit(asked.prevalence) - logit(local.targets.mean()))
        calibration = Calibration(calibration.scale, calibration.offsets + np.array([0, shift]))
        rule = replace(rule, threshold=rule.threshold + shift)
    card = old.card if out is None else replace(old.card, name=as_path(out).stem)
    roster = Roster.of(list(seen.values()), (key for keys in patient_keys for key in keys))
    calibrated = CalibratedModel(
        replace(old, outcome=outcome, head=old.head.calibrated(calibration), rule=rule, card=card),
        replace(
            model.provenance,
            rosters=(*model.provenance.rosters, replace(roster, calibrated=True)),
            calibration=LocalCalibration(len(local), with_slope, asked.prevalence),
        ),
        tuple(cohort.files),
        table,
    )
    if out is not None:
        calibrated.save(out, overwrite=overwrite)
    return calibrated


def _outcome(outcome: Outcome, rule: Rule, asked: Calibrating) -> Outcome:
    if not (isinstance(outcome, Classes) and rule.positive):
        if asked.sensitivity or asked.prevalence:
            raise UsageError("--sensitivity and --prevalence need a model of two classes. Leave them out.")
        return outcome
    return replace(outcome, sensitivity=asked.sensitivity or outcome.sensitivity)


def _counted(outcome: Outcome) -> str:
    words = {"number": "patients", "survival": "patients with the event, in a cohort followed to the last horizon"}
    kind = outcome.rule_type.outcome
    return words.get(kind, f"patients of the rarest {kind}")


def _enough(outcome: Outcome, cohort: Cohort) -> int:
    count = outcome.information(cohort)
    if count < (fewest := _FEWEST[outcome.rule_type.outcome]):
        raise InputError(
            f"These {len(cohort)} cases are too few to calibrate on. It needs {fewest} {_counted(outcome)}, and there "
            f"are {count}. Add cases."
        )
    if isinstance(outcome, Classes) and outcome.sensitivity:
        check_positives(int(cohort.targets.sum()), outcome.sensitivity)
    return count


def _out_of_fold(
    outcome: Outcome, cohort: Cohort, before: Sequence[Explanation], with_slope: bool, seed: int
) -> list[Explanation]:
    """Each case under a calibration that did not see its patient."""
    scores = np.array([said.class_scores for said in before])
    after = list(before)
    # A clinic's numbers may all lie in one or two of the model's strata.
    strata = cohort if outcome.rule_type.outcome in ("class", "grade") else _as_one_class(cohort)
    for fitted, held in grouped_folds(strata, _FOLDS, seed):
        calibration, rule = outcome.link(scores[fitted], cohort.take(fitted), keep_scale=not with_slope)
        for row in held:
            after[row] = Explanation(before[row].id, rule, tuple(calibration.apply(scores[row]).tolist()), ())
    return after


def _as_one_class(cohort: Cohort) -> Cohort:
    return replace(cohort, cases=tuple(replace(case, label="") for case in cohort.cases), classes=("",))


def _before_and_after(
    outcome: Outcome, cohort: Cohort, before: Sequence[Explanation], after: Sequence[Explanation], note: str
) -> Table:
    old, new = (outcome.assess(cohort, explanations, {}).metrics for explanations in (before, after))
    names = _SHOWN if isinstance(outcome, Classes) else [name for name in old if ":" not in name]
    rows = tuple((METRIC_TITLES[name], str(old[name]), str(new[name])) for name in names)
    return Table("Before and after", ("Metric", "Before", "After, out of fold"), rows, note)


def _note(outcome: Outcome, cases: int, count: int, asked: Calibrating) -> str:
    note = f"{cases} cases, with {count} {_counted(outcome)}."
    if count < _ENOUGH_FOR_A_SLOPE:
        note += f" The slope is kept, since fitting it takes {_ENOUGH_FOR_A_SLOPE}."
    if count < _ENOUGH:
        note += f" Under {_ENOUGH} are too few to be sure of the result: it is right on average, and may be well off."
    if asked.prevalence:
        note += f" These figures are at the cases' own prevalence, and the model is set for {asked.prevalence:g}."
    return note
