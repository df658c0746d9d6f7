"""From explanations and the truth to an `Evaluation`."""

from collections.abc import Sequence

import numpy as np

from pellucid.core.cases import Cohort, Failure
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.tables import Cell, Table
from pellucid.evaluation.metrics import Outcomes, auc, calibration_bins, known_mean, measure, roc_curve, with_intervals

_MOST_GROUPS = 12
_GROUP_METRICS = ("auc", "accuracy", "sensitivity", "specificity")


def separate(
    cohort: Cohort, outcomes: Sequence[Explanation | Failure]
) -> tuple[Cohort, list[Explanation], tuple[Failure, ...]]:
    """The cases that were decided, their explanations, and the failures."""
    failures = tuple(outcome for outcome in outcomes if isinstance(outcome, Failure))
    decided = {row: outcome for row, outcome in enumerate(outcomes) if isinstance(outcome, Explanation)}
    if not decided:
        raise InputError("\n".join(["No case could be scored:", *(failure.reason for failure in failures[:20])]))
    return cohort.take(decided), list(decided.values()), failures


def summarise(cohort: Cohort, results: Sequence[Explanation | Failure], by: Sequence[str] = ()) -> Evaluation:
    """`by` names sheet columns to break the results down by; without it, each column with few values."""
    cohort, explanations, failures = separate(cohort, results)
    outcomes = Outcomes.of(explanations, cohort.targets)
    names, truth, found = concept_readings(cohort, explanations)

    def statistic(rows: np.ndarray) -> dict[str, float]:
        figures = measure(outcomes.take(rows))
        if names:
            figures["concept_auc"] = known_mean([auc(*pair) for pair in zip(truth[rows].T, found[rows].T, strict=True)])
        return figures

    tables = [_concept_table(names, truth, found, explanations)] if names else []
    columns = by or dict.fromkeys(column for case in cohort.cases for column in case.columns)
    tables += filter(None, (_column_table(column, cohort, outcomes, asked=bool(by)) for column in columns))
    return Evaluation(
        classes=cohort.classes,
        cases=cohort.cases,
        explanations=tuple(explanations),
        metrics=with_intervals(statistic, cohort.groups),
        confusion=outcomes.confusion,
        roc_curves={
            cohort.classes[at]: roc_curve(cohort.targets == at, scores)
            for at, scores in outcomes.rankings().items()
            if len(set(cohort.targets == at)) == 2
        },
        calibration_curve=calibration_bins(outcomes)[:, :2],
        tables=tuple(tables),
        notes=cohort.notes,
        failures=failures,
    )


def concept_readings(cohort: Cohort, explanations: Sequence[Explanation]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The model's concepts that the data labels, with (case, concept) truth and probabilities."""
    names = [item.name for item in explanations[0].evidence if item.concept and item.name in cohort.concepts]
    truth = cohort.concept_targets[:, [cohort.concepts.index(name) for name in names]]
    found = [
        [item.concept.probability for item in explanation.evidence if item.concept and item.name in names]
        for explanation in explanations
    ]
    return names, truth, np.array(found).reshape(truth.shape)


def cell(value: float) -> Cell:
    return None if np.isnan(value) else float(value)


def _concept_table(
    names: list[str], truth: np.ndarray, found: np.ndarray, explanations: Sequence[Explanation]
) -> Table:
    present = np.array(
        [
            [item.concept.present for item in explanation.evidence if item.concept and item.name in names]
            for explanation in explanations
        ]
    )
    rows = tuple(
        (
            name,
            int((truth[:, at] == 1).sum()),
            int((truth[:, at] == 0).sum()),
            cell(auc(truth[:, at], found[:, at])),
            cell(known_mean(present[truth[:, at] == 1, at])),
            cell(known_mean(~present[truth[:, at] == 0, at])),
        )
        for at, name in enumerate(names)
    )
    return Table("By concept", ("Concept", "Present in", "Absent in", "AUC", "Sensitivity", "Specificity"), rows)


def _column_table(column: str, cohort: Cohort, outcomes: Outcomes, asked: bool) -> Table | None:
    values = np.array([case.columns.get(column, "") or "(blank)" for case in cohort.cases], dtype=object)
    groups = {str(value): values == value for value in sorted(set(values))}
    if len(groups) > _MOST_GROUPS:
        groups = _quartiles(values) or (groups if asked else {})
    if len(groups) < 2 and not asked:
        return None
    rows = []
    for name, members in groups.items():
        figures = measure(outcomes.take(np.flatnonzero(members)))
        rows.append((name, int(members.sum()), *(cell(figures[metric]) for metric in _GROUP_METRICS)))
    return Table(f"By {column}", (column, "Cases", "AUC", "Accuracy", "Sensitivity", "Specificity"), tuple(rows))


def _quartiles(values: np.ndarray) -> dict[str, np.ndarray]:
    try:
        numbers = np.array([np.nan if value == "(blank)" else float(value.replace(",", ".")) for value in values])
    except ValueError:
        return {}
    known = np.isfinite(numbers)
    quarter = np.searchsorted(np.quantile(numbers[known], [0.25, 0.5, 0.75]), numbers)
    groups = [known & (quarter == number) for number in np.unique(quarter[known])]
    named = {f"{numbers[members].min():g} to {numbers[members].max():g}": members for members in groups}
    return named if known.all() else {**named, "(blank)": ~known}
