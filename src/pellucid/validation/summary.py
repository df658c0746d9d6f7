"""From explanations and the truth to an `Evaluation`."""

from collections.abc import Sequence

from pellucid.core.cases import Cohort, Failure
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.validation.cohort_table import cohort_table
from pellucid.validation.concept_scores import concept_metrics, concept_scores, concept_tables
from pellucid.validation.metrics import Predictions, calibration_bins, estimates, roc_curve
from pellucid.validation.subgroups import group_names, subgroup_table
from pellucid.validation.usefulness import calibration_line, net_benefits


def separate(
    cohort: Cohort, results: Sequence[Explanation | Failure]
) -> tuple[Cohort, list[Explanation], tuple[Failure, ...]]:
    """The cases that were decided, their explanations, and the failures."""
    failures = tuple(result for result in results if isinstance(result, Failure))
    decided = {row: result for row, result in enumerate(results) if isinstance(result, Explanation)}
    if not decided:
        raise InputError("\n".join(["No case could be scored:", *(failure.reason for failure in failures[:20])]))
    return cohort.take(decided), list(decided.values()), failures


def summarise(
    cohort: Cohort, results: Sequence[Explanation | Failure], by: Sequence[str] = (), covariates: Sequence[str] = ()
) -> Evaluation:
    """`by` names the sheet's columns to break the results down by."""
    cohort, explanations, failures = separate(cohort, results)
    predictions = Predictions.of(explanations, cohort.targets)
    concepts = concept_scores(cohort, explanations)

    groups = cohort.groups
    tables = [cohort_table(cohort, [*covariates, *by]), *concept_tables(concepts)]
    tables += [subgroup_table(column, cohort, predictions) for column in by]
    return Evaluation(
        classes=cohort.classes,
        cases=cohort.cases,
        explanations=tuple(explanations),
        metrics=estimates(predictions, groups)
        | calibration_line(predictions, groups)
        | concept_metrics(concepts, groups),
        confusion=predictions.confusion,
        roc_curves={
            cohort.classes[at]: roc_curve(cohort.targets == at, scores)
            for at, scores in predictions.rankings().items()
            if len(set(cohort.targets == at)) == 2
        },
        calibration_curve=calibration_bins(predictions)[:, :2],
        decision_curves={cohort.classes[at]: curve for at, curve in net_benefits(predictions).items()},
        subgroups={column: group_names(column, cohort) for column in by},
        tables=tuple(tables),
        notes=cohort.notes,
        failures=failures,
    )
