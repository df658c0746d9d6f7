"""From explanations and the truth to an `Evaluation`, for any outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort, Failure
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.tables import Cell, Table
from pellucid.outcomes.outcome import Outcome
from pellucid.report.metric_titles import METRIC_TITLES
from pellucid.validation.cohort_table import cohort_table
from pellucid.validation.concept_scores import concept_metrics, concept_scores, concept_tables
from pellucid.validation.differential import Pools
from pellucid.validation.intervals import interval
from pellucid.validation.subgroups import group_names, subgroup_table
from pellucid.validation.summary import separate


def summarise(
    outcome: Outcome,
    cohort: Cohort,
    results: Sequence[Explanation | Failure],
    by: Sequence[str] = (),
    covariates: Sequence[str] = (),
    pools: Pools | None = None,
) -> Evaluation:
    """`by` names the sheet's columns to break the results down by."""
    cohort, explanations, failures = separate(cohort, results)
    own = outcome.assess(cohort, explanations, pools or {})
    rated = cohort.rows_with(cohort.image_names[0])
    concepts = concept_scores(cohort.take(rated), [explanations[row] for row in rated]) if len(rated) else []

    def figures(rows: np.ndarray) -> dict[str, Cell]:
        members = cohort.take(rows)
        sizes = np.bincount(members.targets, minlength=len(cohort.classes)).tolist()
        found = outcome.statistics(members, [explanations[row] for row in rows])
        return {
            "Cases": len(rows),
            **dict(zip(cohort.classes if own.rule.outcome == "class" else own.rule.strata, sizes, strict=True)),
            **{METRIC_TITLES[name]: str(interval(statistic)) for name, statistic in found.items()},
        }

    tables = [*own.tables, *_by_patient(outcome, cohort, explanations), cohort_table(cohort, [*covariates, *by])]
    tables += [*concept_tables(concepts), *(subgroup_table(column, cohort, figures) for column in by)]
    return replace(
        own,
        metrics={**own.metrics, **concept_metrics(concepts, cohort.take(rated).groups)},
        tables=tuple(tables),
        subgroups={column: group_names(column, cohort) for column in by},
        notes=cohort.notes,
        failures=failures,
    )


def _by_patient(outcome: Outcome, cohort: Cohort, explanations: Sequence[Explanation]) -> Iterator[Table]:
    """Where some patient has several cases."""
    members: dict[int, list[int]] = {}
    for row, patient in enumerate(cohort.groups.tolist()):
        members.setdefault(patient, []).append(row)
    if len(members) == len(cohort):
        return
    patients = list(members.values())
    severity = outcome.severity(cohort)
    how = "Each patient's worst truth is set against their highest-scoring case."
    if severity is None:
        severity = np.zeros(len(cohort))
        patients = [rows for rows in patients if len({cohort.cases[row].label for row in rows}) == 1]
        how = "Each is decided by their clearest case. Patients with cases of several classes are left out."
    if patients:
        truths = cohort.take(max(rows, key=severity.item) for rows in patients)
        answers = [max((explanations[row] for row in rows), key=lambda said: said.score) for rows in patients]
        found = {name: interval(statistic) for name, statistic in outcome.statistics(truths, answers).items()}
        rows = tuple((METRIC_TITLES[name], item.value, item.low, item.high) for name, item in found.items())
        yield Table("Results by patient", ("Metric", "Value", "Low", "High"), rows, f"{len(patients)} patients. {how}")
