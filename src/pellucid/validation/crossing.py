"""Fitting and scoring one learner on each fold. Our models and every baseline follow the protocols here."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.decision import Rule
from pellucid.core.explanation import Explanation
from pellucid.runtime.runner import Runner
from pellucid.validation.folds import Fold


class Predictor(Protocol):
    """A fitted model. A black box gives its whole score as one unnamed piece of evidence."""

    @property
    def rule(self) -> Rule: ...

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        """One result a case, in order, without pictures or places."""
        ...


class Learner[Fitted: Predictor](Protocol):
    @property
    def black_box(self) -> bool: ...

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        """Do now what needs no labels, so that several fits share that work."""
        ...

    def fit(self, cohort: Cohort, runner: Runner) -> Fitted:
        """Learn from every case given; the caller has left out the test cases."""
        ...


@dataclass(frozen=True, eq=False)
class CrossValidated[Fitted: Predictor]:
    classifiers: list[Fitted]
    results: list[Explanation | Failure]  # in the cohort's order, each by the classifier that did not see it
    fit_seconds: float  # the mean over folds


def cross_validate[Fitted: Predictor](
    learner: Learner[Fitted], cohort: Cohort, folds: list[Fold], runner: Runner
) -> CrossValidated[Fitted]:
    learner.prepare(cohort, runner)
    # On a cluster each fold is a task. Here the folds take turns, and each has every core.
    within = runner.alone() if runner.remote else runner
    by_fold = list(runner.in_turn().map(partial(_run_fold, learner, cohort, within), folds, "Folds"))
    by_row = {
        row: result
        for (_, held), (_, results, _) in zip(folds, by_fold, strict=True)
        for row, result in zip(held.tolist(), results, strict=True)
    }
    seconds = sum(seconds for _, _, seconds in by_fold) / len(by_fold)
    return CrossValidated([fitted for fitted, _, _ in by_fold], [by_row[row] for row in range(len(cohort))], seconds)


def _run_fold[Fitted: Predictor](
    learner: Learner[Fitted], cohort: Cohort, runner: Runner, fold: Fold
) -> tuple[Fitted, list[Explanation | Failure], float]:
    started = time.perf_counter()
    classifier = learner.fit(cohort.take(fold[0]), runner)
    seconds = time.perf_counter() - started
    return classifier, list(classifier.predict(cohort.take(fold[1]).cases, runner)), seconds
