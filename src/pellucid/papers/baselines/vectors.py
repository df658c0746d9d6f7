"""A baseline in two parts: something that describes each case as an array, and an estimator on those."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.decision import Rule
from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.variables import Variable
from pellucid.outcomes.outcome import Outcome
from pellucid.runtime.runner import Features, Runner, all_usable
from pellucid.validation.calibration import Calibration

_INNER_FOLDS = 3
_WHOLE = Variable("the whole model", "baseline")

Scorer = Callable[[np.ndarray], np.ndarray]
"""From descriptions to (case, class) scores."""
Estimator = Callable[[np.ndarray, Cohort, int], Scorer]
"""From descriptions, their cohort and a seed to a fitted scorer."""


class Featurizer(Protocol):
    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]: ...


def values_of(results: Iterator[Features | Failure]) -> Iterator[np.ndarray | Failure]:
    return (result if isinstance(result, Failure) else np.nan_to_num(result.arrays["values"]) for result in results)


@dataclass(frozen=True, eq=False)
class EachImage:
    """The descriptions of a case's images, side by side. A missing image's is all zeros."""

    featurizer: Featurizer
    names: tuple[str, ...]

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        images = [(row, name) for row, case in enumerate(cases) for name in self.names if name in case.images]
        found = dict(
            zip(images, self.featurizer.describe([cases[row].only(name) for row, name in images], runner), strict=True)
        )
        blank = next((np.zeros_like(item) for item in found.values() if not isinstance(item, Failure)), np.zeros(0))
        for row in range(len(cases)):
            own = [found.get((row, name), blank) for name in self.names]
            failures = [item for item in own if isinstance(item, Failure)]
            yield (
                failures[0]
                if failures
                else np.concatenate([item for item in own if not isinstance(item, Failure)], axis=-1)
            )


@dataclass(frozen=True, eq=False)
class VectorClassifier:
    featurizer: Featurizer
    scorer: Scorer
    calibration: Calibration
    rule: Rule
    inherited_seconds: float = 0.0  # what an earlier fit spent on the network that this one took over

    def predict(self, cases: Sequence[Case], runner: Runner) -> Iterator[Explanation | Failure]:
        results = list(self.featurizer.describe(cases, runner))
        usable = [result for result in results if not isinstance(result, Failure)]
        scores = iter(self.calibration.apply(self.scorer(np.stack(usable))) if usable else ())
        for case, result in zip(cases, results, strict=True):
            if isinstance(result, Failure):
                yield result
            else:
                whole = Evidence(_WHOLE, 1.0, tuple(next(scores).tolist()))
                yield Explanation(case.id, self.rule, (0.0,) * len(self.rule.sides), (whole,))


@dataclass(frozen=True)
class VectorLearner:
    featurizer: Featurizer
    estimator: Estimator
    black_box: bool
    outcome: Outcome
    seed: int = 0

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        if runner.cache is not None:
            deque(self.featurizer.describe(cohort.cases, runner), maxlen=0)

    def fit(self, cohort: Cohort, runner: Runner) -> VectorClassifier:
        """Calibrated and thresholded as our own models are, so that only the model differs."""
        described = np.stack(list(all_usable(self.featurizer.describe(cohort.cases, runner))))
        folds = self.outcome.folds(cohort, _INNER_FOLDS, self.seed)
        scores = [
            self.estimator(described[fitted], cohort.take(fitted), self.seed)(described[held]) for fitted, held in folds
        ]
        out_of_fold = np.concatenate(scores)[np.concatenate([held for _, held in folds]).argsort()]
        calibration, rule = self.outcome.link(out_of_fold, cohort)
        return VectorClassifier(self.featurizer, self.estimator(described, cohort, self.seed), calibration, rule)


def held_bytes(model: Any, counted: dict[int, Any] | None = None) -> int:
    """The size of every array and tensor that a fitted model holds."""
    counted = {} if counted is None else counted
    if id(model) in counted or isinstance(model, type | str | bytes):
        return 0
    counted[id(model)] = model  # kept alive, so that its id is not used again
    if hasattr(model, "nbytes") and getattr(model, "dtype", None) != np.dtype(object):
        return int(model.nbytes)
    if isinstance(model, dict | list | tuple | np.ndarray):
        return sum(held_bytes(part, counted) for part in (model.values() if isinstance(model, dict) else model))
    if hasattr(model, "__dict__"):
        return held_bytes(vars(model), counted)
    return held_bytes(model.__getstate__(), counted) if hasattr(model, "node_count") else 0  # a compiled tree
