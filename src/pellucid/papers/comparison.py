"""Our model beside others, on identical folds."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.results import Estimate
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount
from pellucid.papers.baselines.vectors import held_bytes
from pellucid.runtime.runner import Runner, all_usable
from pellucid.validation.crossing import Learner, Predictor, cross_validate
from pellucid.validation.folds import Fold
from pellucid.validation.metrics import Outcomes, measure, with_intervals

_METRICS = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity")
_FIGURES = (*_METRICS, *(f"{name}_difference" for name in _METRICS))
_TIMED_CASES = 8


@dataclass(frozen=True, eq=False)
class Entry:
    """One model's results. A difference is this model's figure less ours, on the same resampled patients."""

    black_box: bool
    figures: Mapping[str, Estimate]
    train_seconds: float
    predict_seconds: float
    size_bytes: int


@dataclass(frozen=True, eq=False)
class Comparison:
    entries: Mapping[str, Entry]  # ours first
    notes: tuple[str, ...]

    @property
    def table(self) -> Table:
        ends = {"": "value", "_low": "low", "_high": "high"}
        rows: list[tuple[Cell, ...]] = []
        for name, entry in self.entries.items():
            figures = [getattr(entry.figures[figure], end) for figure in _FIGURES for end in ends.values()]
            costs = (entry.train_seconds, entry.predict_seconds, entry.size_bytes)
            rows.append((name, *figures, *costs, str(entry.black_box).lower()))
        figure_names = (figure + end for figure in _FIGURES for end in ends)
        return Table(
            "Comparison",
            ("model", *figure_names, "train_seconds", "predict_seconds", "size_bytes", "black_box"),
            tuple(rows),
        )

    @property
    def summary(self) -> Table:
        shown = ("auc", "auc_difference", "balanced_accuracy", "balanced_accuracy_difference")
        rows = tuple(
            (
                name,
                "yes" if entry.black_box else "no",
                *("" if at == 0 and "difference" in figure else str(entry.figures[figure]) for figure in shown),
                amount(entry.train_seconds, "s"),
                amount(entry.predict_seconds * 1000, "ms"),
                amount(entry.size_bytes / 1e6, "MB"),
            )
            for at, (name, entry) in enumerate(self.entries.items())
        )
        columns = (
            "Model",
            "Black box",
            "AUC",
            "Difference",
            "Balanced accuracy",
            "Difference",
            "Training",
            "One case",
            "Size",
        )
        note = (
            "A difference is the model's figure less ours. Intervals are 95%, and those of differences are paired. "
            "Training is one fold's, once frozen features are cached. One case is timed from its file, without the "
            "cache, after a first one has warmed the model up."
        )
        return Table("Comparison", columns, rows, note)


def enter(
    learner: Learner[Predictor], cohort: Cohort, folds: list[Fold], ours: Outcomes | None, runner: Runner
) -> tuple[Entry, Outcomes]:
    result = cross_validate(learner, cohort, folds, runner)
    outcomes = Outcomes.of(list(all_usable(result.outcomes)), cohort.targets)

    def statistic(rows: np.ndarray) -> dict[str, float]:
        own, reference = measure(outcomes.take(rows)), measure((ours or outcomes).take(rows))
        return {**own, **{f"{name}_difference": own[name] - reference[name] for name in _METRICS}}

    sample = cohort.take(folds[0][1][:_TIMED_CASES]).cases
    from_files = replace(runner.alone(), cache=None, memory={})
    list(result.classifiers[0].predict(sample[:1], from_files))  # or the first model would pay for starting up
    started = time.perf_counter()
    decided = list(result.classifiers[0].predict(sample, from_files))
    seconds = (time.perf_counter() - started) / len(decided)
    figures = with_intervals(statistic, cohort.groups)
    return Entry(learner.black_box, figures, result.fit_seconds, seconds, held_bytes(result.classifiers[0])), outcomes
