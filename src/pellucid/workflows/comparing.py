"""Our model beside the baselines, on identical folds."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pellucid.baselines.catalogue import DEFAULT_EPOCHS, Baselines, default_names
from pellucid.baselines.vectors import held_bytes
from pellucid.core.cases import Cohort
from pellucid.core.classes import folded
from pellucid.core.classifier import Classifier, Learner
from pellucid.core.errors import DownloadError, UsageError
from pellucid.core.results import Estimate
from pellucid.core.runner import Runner, all_usable
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount
from pellucid.evaluation.metrics import Outcomes, measure, with_intervals
from pellucid.evaluation.splits import Fold
from pellucid.report.data import to_csv
from pellucid.report.pages import summary_page
from pellucid.storage.atomic import check_writable, write_text
from pellucid.workflows.folds import cross_validate, outer_folds
from pellucid.workflows.options import Data, Location, Recipe, checked_size, listed, log, take, take_data
from pellucid.workflows.running import running
from pellucid.workflows.training import Task, plan_task

_METRICS = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity")
_FIGURES = (*_METRICS, *(f"{name}_difference" for name in _METRICS))
_TIMED_CASES = 8
_ONE_SLICE_SIZE = (1, 150, 150)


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
            "Training is one fold's, once "
            "frozen features are cached. One case is timed from its file, without the cache."
        )
        return Table("Comparison", columns, rows, note)


def compare(
    data: Data,
    out: Location | None = None,
    baselines: str | Sequence[str] = "default",
    folds: int = 5,
    baseline_epochs: int = DEFAULT_EPOCHS,
    baseline_size: str | Sequence[int] | None = None,
    **options: Any,
) -> Comparison:
    """Cross-validate our model and the baselines, without the test rows. `out` is a folder to write."""
    cohort, recipe = take_data(data, options), take(options, Recipe)
    if out is not None:
        check_writable(Path(out))
    with running(options) as runner:
        task = plan_task(cohort, recipe, runner)
        learners = _learners(task, listed(baselines), baseline_size or recipe.size, baseline_epochs, runner)
        drawn = outer_folds(task.cohort, folds, recipe.seed)
        notes = [f"{len(task.cohort)} cases in {len(drawn)} folds, grouped by patient.", *task.cohort.notes]
        entries: dict[str, Entry] = {}
        ours = None
        for name, learner in learners.items():
            log.info(f"Cross-validating {name}.")
            try:
                entries[name], outcomes = _entry(learner, task.cohort, drawn, ours, runner)
            except DownloadError as error:
                if ours is None:
                    raise
                notes.append(f"{name} was not run. {error}")
                log.warning(notes[-1])
                continue
            ours = ours or outcomes
            if out is not None:  # after each model, so that a long run loses nothing
                _write(Path(out), Comparison(entries, tuple(notes)))
    comparison = Comparison(entries, tuple(notes))
    if out is not None:
        _write(Path(out), comparison)
    return comparison


def _learners(
    task: Task, names: list[str], size: str | Sequence[int] | None, epochs: int, runner: Runner
) -> dict[str, Learner[Classifier]]:
    if epochs < 0:
        raise UsageError(f"--baseline-epochs is {epochs}. Give 0 or more.")
    baselines = Baselines(task.learner, epochs=epochs)
    if size is not None:
        baselines = replace(baselines, size=checked_size("--baseline-size", size))
    elif all(item.shape[0] == 1 for item in task.seen):
        baselines = replace(baselines, size=_ONE_SLICE_SIZE)
    learners: dict[str, Learner[Classifier]] = {f"pellucid ({task.method})": task.learner}
    columns = {column for case in task.cohort.cases for column in case.columns}
    for name in [each for given in names for each in (default_names(task.method) if given == "default" else [given])]:
        column = folded(name.removeprefix("column:"))
        if name.startswith("column:") or column in columns:
            if column not in columns:
                raise UsageError(
                    f"The data has no further column '{column}'. It has: {', '.join(sorted(columns)) or 'none'}."
                )
            # It takes a moment, and refuses a column of text before the long work.
            baselines.named(name := f"column:{column}").fit(task.cohort, runner)
        learners[name] = baselines.named(name)
    return learners


def _entry(
    learner: Learner[Classifier], cohort: Cohort, folds: list[Fold], ours: Outcomes | None, runner: Runner
) -> tuple[Entry, Outcomes]:
    result = cross_validate(learner, cohort, folds, runner)
    outcomes = Outcomes.of(list(all_usable(result.outcomes)), cohort.targets)

    def statistic(rows: np.ndarray) -> dict[str, float]:
        own, reference = measure(outcomes.take(rows)), measure((ours or outcomes).take(rows))
        return {**own, **{f"{name}_difference": own[name] - reference[name] for name in _METRICS}}

    sample = cohort.take(folds[0][1][:_TIMED_CASES]).cases
    started = time.perf_counter()
    decided = list(result.classifiers[0].predict(sample, replace(runner.alone(), cache=None)))
    seconds = (time.perf_counter() - started) / len(decided)
    figures = with_intervals(statistic, cohort.groups)
    return Entry(learner.black_box, figures, result.fit_seconds, seconds, held_bytes(result.classifiers[0])), outcomes


def _write(folder: Path, comparison: Comparison) -> None:
    aucs = {name + " (black box)" * entry.black_box: entry.figures["auc"] for name, entry in comparison.entries.items()}
    write_text(folder / "comparison.csv", to_csv(comparison.table))
    write_text(
        folder / "report.html",
        summary_page("What interpretability costs", comparison.notes, [comparison.summary], aucs=aucs),
    )
