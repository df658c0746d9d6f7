"""Training a model."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from pellucid.core.cases import Cohort, Split
from pellucid.core.classes import order_classes
from pellucid.core.errors import InputError, UsageError
from pellucid.core.runner import Runner
from pellucid.workflows.checking import check_cohort, refuse
from pellucid.workflows.inspection import PHOTOGRAPH, Inspection
from pellucid.workflows.learners import make_learner
from pellucid.workflows.model import Model
from pellucid.workflows.options import Data, Recipe, log, take, take_data
from pellucid.workflows.provenance import Provenance
from pellucid.workflows.running import running

if TYPE_CHECKING:
    from pellucid.concepts.learner import ConceptLearner
    from pellucid.contours.learner import ContourLearner


@dataclass(frozen=True, eq=False)
class Task:
    """A checked cohort without its test rows, and the learner for it."""

    cohort: Cohort
    seen: list[Inspection]
    method: str
    learner: "ContourLearner | ConceptLearner"


def plan_task(cohort: Cohort, recipe: Recipe, runner: Runner) -> Task:
    cohort = cohort.for_preset(recipe.preset)
    method = recipe.method or ("concepts" if cohort.concepts else "contours")
    if method == "concepts" and not cohort.concepts:
        raise InputError("The concept method needs concept labels. Add 'concept:NAME' columns to the sheet.")
    learner = make_learner(recipe, method)
    checked = check_cohort(cohort, runner, with_concepts=method == "concepts")
    refuse(checked.problems)
    if recipe.method is None and not cohort.concepts and checked.seen[0].kind == PHOTOGRAPH:
        raise InputError(
            f"{cohort.cases[0].path} and the rest are colour photographs with no concept labels. Add "
            "'concept:NAME' columns for the concept method, or give --method contours to read them in grey."
        )
    classes = order_classes(cohort.classes, recipe.positive)
    if recipe.sensitivity is not None and len(classes) > 2:
        raise UsageError(f"--sensitivity needs two classes, and there are {len(classes)}. Leave it out.")
    notes = (*cohort.notes, *(f"Warning: {warning}" for warning in checked.warnings))
    for note in notes:
        log.log(logging.WARNING if note.startswith("Warning") else logging.INFO, note)
    if len(classes) == 2:
        log.info(f"The positive class is '{classes[1]}'.")
    rows = [row for row, case in enumerate(cohort.cases) if case.split is not Split.TEST]
    training = replace(checked.cohort.take(rows), classes=classes, notes=notes)
    return Task(training, [checked.seen[row] for row in rows], method, learner)


def train(data: Data, **options: Any) -> Model:
    """Fit on the train and validation rows, or on every row where there is no split."""
    cohort, recipe = take_data(data, options), take(options, Recipe)
    with running(options) as runner:
        task = plan_task(cohort, recipe, runner)
        classifier = task.learner.fit(task.cohort, runner)
    return Model(classifier, Provenance.of(recipe, task.method, [item.content for item in task.seen]))
