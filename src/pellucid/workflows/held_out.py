"""Making sure that what is scored was held out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort, Split
from pellucid.core.errors import InputError
from pellucid.outcomes.labels import in_classes
from pellucid.reading.covariates import with_settled_columns
from pellucid.runtime.runner import Runner
from pellucid.validation.calibration import check_positives
from pellucid.validation.folds import Fold, grouped_folds
from pellucid.validation.identity import PATIENTS_UNKNOWN, Identities
from pellucid.validation.inspection import inspect_cases, readable
from pellucid.validation.overlap import find_overlap, judge_overlap
from pellucid.validation.problems import label_problems, refuse, split_problems
from pellucid.validation.roster import Roster
from pellucid.workflows.covariates import require_columns, with_images
from pellucid.workflows.model import Model
from pellucid.workflows.training import TrainingPlan


def cases_to_score(model: Model, cohort: Cohort, runner: Runner, allow_seen: bool) -> Cohort:
    """The test rows, in the model's classes, refused where they would flatter it."""
    test = model.with_covariates(cohort, {}).where(Split.TEST, None)
    if not test.cases:
        raise InputError("The data has a split and no test rows. Mark some 'test', or remove the 'split' column.")
    test = replace(test, cases=tuple(map(model.classifier.with_own_rois, test.cases)))
    crossing = () if allow_seen else split_problems(cohort, Identities.of(cohort, {}))
    return held_out(
        model.classifier.outcome.as_learnt(test, model.classifier.rule),
        model.provenance.rosters,
        crossing,
        runner,
        allow_seen,
    )


def beyond_training(plan: TrainingPlan, cohort: Cohort, runner: Runner, allow_seen: bool) -> Cohort:
    """As `cases_to_score`, for models that are yet to be fitted."""
    covariates = plan.learner.settings.covariates
    require_columns(cohort, covariates, {})
    cohort = with_images(with_settled_columns(cohort, covariates), plan.cohort.image_names)
    cohort = in_classes(plan.cohort.classes, plan.learner.outcome.labelled(cohort))
    return held_out(cohort, plan.rosters, (), runner, allow_seen)


def held_out(
    test: Cohort, rosters: Sequence[Roster], problems: Iterable[str], runner: Runner, allow_seen: bool
) -> Cohort:
    seen = readable(inspect_cases(test.cases, runner))
    identities = Identities.of(test, seen)
    refuse([*label_problems(test, seen, identities), *problems])
    shared = find_overlap(rosters, test.cases, seen, identities.patient_keys, runner)
    notes = [*test.notes, *judge_overlap("The model", shared, allow_seen)]
    if not any(identities.patient_keys):
        notes.append(PATIENTS_UNKNOWN)
    elif not rosters[0].patient_buckets:
        notes.append("The model does not know its training patients, so these could not be checked against them.")
    return replace(identities.joined(test), notes=tuple(notes))


def outer_folds(plan: TrainingPlan, count: int) -> list[Fold]:
    """The folds of a cross-validation. Each fit holds out folds of its own, so a class needs more than for one."""
    cohort = plan.cohort
    settings = plan.learner.settings
    folds = grouped_folds(cohort, count, settings.seed)
    for label, name in enumerate(cohort.classes):
        members = np.flatnonzero(cohort.targets == label)
        fitted = [np.intersect1d(members, rows) for rows, _ in folds]
        if min(len(set(cohort.groups[rows])) for rows in fitted) < 2:
            raise InputError(
                f"Class '{name}' has {len(set(cohort.groups[members]))} patients, which is too few to cross-validate "
                f"in {count} folds: each model needs two to learn from, beside those that it is scored on. Add "
                "patients of that class, give more --folds, or leave it out with --classes."
            )
        if label == 1 and settings.sensitivity is not None:
            check_positives(min(map(len, fitted)), settings.sensitivity, of_all=len(members))
    return folds


def folds_in_words(count: int) -> str:
    return f"All of this was repeated within each of {count} stratified folds, without any rows marked for testing."


def notes_on_folds(plan: TrainingPlan, count: int, allow_seen: bool, runner: Runner) -> tuple[str, ...]:
    """What the folds of a cross-validation do and do not keep apart."""
    warnings = judge_overlap("The reader of --concepts-from", plan.pretrained_overlap(runner), allow_seen)
    scored = f"Each of {len(plan.cohort)} cases was scored by the one of {count} models that"
    if not any(plan.patient_keys):
        return f"{scored} was not fitted to it.", PATIENTS_UNKNOWN, *warnings, *plan.cohort.notes
    known = "" if all(plan.patient_keys) else ", as far as patients are known"
    return f"{scored} saw no case of its patient{known}.", *warnings, *plan.cohort.notes
