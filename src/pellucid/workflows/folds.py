"""Fitting and scoring one learner on each fold."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from pellucid.core.cases import Cohort, Failure
from pellucid.core.classifier import Classifier, Learner
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.runner import Runner
from pellucid.evaluation.splits import Fold, grouped_folds

Fitted = TypeVar("Fitted", bound=Classifier)


@dataclass(frozen=True, eq=False)
class CrossValidated(Generic[Fitted]):
    classifiers: list[Fitted]
    outcomes: list[Explanation | Failure]  # in the cohort's order, each by the classifier that did not see it
    fit_seconds: float  # the mean over folds


def outer_folds(cohort: Cohort, count: int, seed: int) -> list[Fold]:
    if count < 2:
        raise UsageError(f"--folds is {count}. Give 2 or more.")
    return grouped_folds(cohort, count, seed)


def cross_validate(
    learner: Learner[Fitted], cohort: Cohort, folds: list[Fold], runner: Runner
) -> CrossValidated[Fitted]:
    if runner.cache is not None:
        learner.prepare(cohort, runner)
    # On a cluster each fold is a task. Here the folds take turns, and each has every core.
    within = runner.alone() if runner.remote else runner
    results = list(runner.in_turn().map(partial(_run_fold, learner, cohort, within), folds, "Folds"))
    by_row = {
        row: outcome
        for (_, held), (_, outcomes, _) in zip(folds, results, strict=True)
        for row, outcome in zip(held.tolist(), outcomes, strict=True)
    }
    seconds = sum(seconds for _, _, seconds in results) / len(results)
    return CrossValidated([fitted for fitted, _, _ in results], [by_row[row] for row in range(len(cohort))], seconds)


def _run_fold(
    learner: Learner[Fitted], cohort: Cohort, runner: Runner, fold: Fold
) -> tuple[Fitted, list[Explanation | Failure], float]:
    started = time.perf_counter()
    classifier = learner.fit(cohort.take(fold[0]), runner)
    seconds = time.perf_counter() - started
    return classifier, list(classifier.predict(cohort.take(fold[1]).cases, runner)), seconds
