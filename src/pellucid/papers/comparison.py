"""Our model beside others, on identical folds."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from pellucid.core.cases import Case, Cohort
from pellucid.core.explanation import Explanation
from pellucid.core.results import Estimate, Evaluation
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount
from pellucid.outcomes.evaluation import summarise
from pellucid.outcomes.outcome import Outcome
from pellucid.papers.baselines.vectors import VectorClassifier, held_bytes
from pellucid.report.metric_titles import METRIC_TITLES
from pellucid.runtime.runner import Runner
from pellucid.validation.crossing import Predictor
from pellucid.validation.intervals import difference

if TYPE_CHECKING:
    from pandas import DataFrame

_UNPAIRED = ("positive_predictive_value", "negative_predictive_value", "calibration_slope", "calibration_intercept")
_TIMED_CASES = 8


@dataclass(frozen=True, eq=False)
class Entry:
    """One model's results. A difference is this model's figure less ours, on the same patients."""

    black_box: bool
    figures: Mapping[str, Estimate]
    train_seconds: float
    predict_seconds: float
    size_bytes: int
    evaluation: Evaluation
    about: str = ""  # what the model is

    @property
    def paired(self) -> list[str]:
        """The figures that have a difference, with the main one first."""
        return [name.removesuffix("_difference") for name in self.figures if name.endswith("_difference")]


@dataclass(frozen=True, eq=False)
class Comparison:
    entries: Mapping[str, Entry]  # ours first
    notes: tuple[str, ...]
    title: str = "Comparison"
    held_out: Mapping[str, Comparison] = field(default_factory=dict)  # on "test" rows, or an "external" cohort

    @property
    def table(self) -> Table:
        ours = next(iter(self.entries.values()))
        names = [*ours.paired, *(f"{name}_difference" for name in ours.paired)]
        names += [name for name in _UNPAIRED if name in ours.figures]
        ends = {"": "value", "_low": "low", "_high": "high"}
        rows: list[tuple[Cell, ...]] = []
        for name, entry in self.entries.items():
            figures = [getattr(entry.figures[figure], end) for figure in names for end in ends.values()]
            costs = (entry.train_seconds, entry.predict_seconds, entry.size_bytes)
            rows.append((name, *figures, *costs, str(entry.black_box).lower()))
        figure_names = (figure + end for figure in names for end in ends)
        return Table(
            "Comparison",
            ("model", *figure_names, "train_seconds", "predict_seconds", "size_bytes", "black_box"),
            tuple(rows),
        )

    @property
    def summary(self) -> Table:
        main = next(iter(self.entries.values())).paired[:2]
        shown = [figure for name in main for figure in (name, f"{name}_difference")]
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
            *(METRIC_TITLES.get(figure, "Difference") for figure in shown),
            "Training",
            "One case",
            "Size",
        )
        note = (
            "A difference is the model's figure less ours. Intervals are 95%, and those of differences are paired. "
            "Training is one fit's, once frozen features are cached. One case is timed from its file, without the "
            "cache, after a first one has warmed the model up."
        )
        return Table(self.title, columns, rows, note)

    @property
    def models(self) -> Table:
        return Table(
            "The models", ("Model", "What it is"), tuple((name, item.about) for name, item in self.entries.items())
        )

    def to_frame(self) -> DataFrame:
        return self.table.to_frame()


def entry_for(
    outcome: Outcome,
    cohort: Cohort,
    explanations: Sequence[Explanation],
    ours: Entry | None,
    by: Sequence[str],
    covariates: Sequence[str],
    costs: Costs,
    about: str,
) -> Entry:
    """The first entry is ours, and has no other to be set against."""
    evaluation = summarise(outcome, cohort, explanations, by if ours is None else (), covariates)
    own = outcome.statistics(cohort, explanations)
    differences = dict.fromkeys(own, Estimate(0.0, 0.0, 0.0))
    if ours is not None:
        other = outcome.statistics(cohort, ours.evaluation.explanations)
        differences = {name: difference(own[name], other[name]) for name in own}
    figures = {**evaluation.metrics, **{f"{name}_difference": found for name, found in differences.items()}}
    return Entry(
        costs.black_box, figures, costs.train_seconds, costs.predict_seconds, costs.size_bytes, evaluation, about
    )


@dataclass(frozen=True)
class Costs:
    black_box: bool
    train_seconds: float
    predict_seconds: float
    size_bytes: int

    @classmethod
    def of(
        cls, black_box: bool, train_seconds: float, fitted: Predictor, cases: Sequence[Case], runner: Runner
    ) -> Costs:
        sample = cases[:_TIMED_CASES]
        from_files = replace(runner.alone(), cache=None, memory={})
        list(fitted.predict(sample[:1], from_files))  # or the first model would pay for starting up
        started = time.perf_counter()
        decided = list(fitted.predict(sample, from_files))
        one_case = (time.perf_counter() - started) / len(decided)
        return cls(black_box, whole_seconds(fitted, train_seconds), one_case, held_bytes(fitted))


def whole_seconds(fitted: Predictor, own: float) -> float:
    """A baseline that took over a tuned network is charged for the tuning too."""
    return own + (fitted.inherited_seconds if isinstance(fitted, VectorClassifier) else 0.0)
