"""The evaluation report."""

import base64
from collections.abc import Sequence

from pellucid.core.explanation import ModelCard
from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.report.case_list import CaseList
from pellucid.report.figures import Figure
from pellucid.report.pages import render

METRIC_TITLES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "positive_predictive_value": "Positive predictive value",
    "negative_predictive_value": "Negative predictive value",
    "geometric_mean": "Geometric mean",
    "brier": "Brier score",
    "expected_calibration_error": "Expected calibration error",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "concept_auc": "Mean concept AUC",
    "concept_spearman": "Mean Spearman's correlation of graded concepts",
    "concept_balanced_accuracy": "Mean balanced accuracy of concepts with levels",
}


def metrics_table(evaluation: Evaluation) -> Table:
    rows = tuple(
        (METRIC_TITLES[name], found.value, found.low, found.high) for name, found in evaluation.metrics.items()
    )
    classes = evaluation.classes
    side = (
        f"The positive class is {classes[1]}."
        if len(classes) == 2
        else "Each class is set against the rest, and averaged."
    )
    note = f"{len(evaluation.cases)} cases. {side} Intervals are 95%, and allow for patients who have several cases."
    note += " Predictive values hold only where the classes are as common as here."
    return Table("Results", ("Metric", "Value", "Low", "High"), rows, note)


def confusion_table(evaluation: Evaluation) -> Table:
    counts = zip(evaluation.classes, evaluation.confusion.tolist(), strict=True)
    columns = ("True class", *(f"Called {name}" for name in evaluation.classes))
    return Table("Confusion matrix", columns, tuple((name, *row) for name, row in counts))


def study_page(
    title: str,
    evaluation: Evaluation,
    first: Table,
    figures: Sequence[Figure],
    tables: Sequence[Table],
    paragraph: str,
    checklist: Sequence[Table],
    listing: CaseList | None = None,
    model: ModelCard | None = None,
    atlas: str = "",
) -> str:
    """`first` is the table that leads."""
    addresses = [f"data:image/svg+xml;base64,{base64.b64encode(figure.svg).decode()}" for figure in figures]
    return render(
        "evaluation.html",
        title=title,
        evaluation=evaluation,
        first=first,
        figures=list(zip(figures, addresses, strict=True)),
        tables=tables,
        paragraph=paragraph,
        checklist=checklist,
        listing=listing,
        model=model,
        atlas=atlas,
    )
