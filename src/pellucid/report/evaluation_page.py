"""The evaluation report."""

from collections.abc import Mapping, Sequence

from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.report.pages import render

METRIC_TITLES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "geometric_mean": "Geometric mean",
    "brier": "Brier score",
    "expected_calibration_error": "Expected calibration error",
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
    note = f"{len(evaluation.cases)} cases. {side} Intervals are 95%, from resampling patients."
    return Table("Results", ("Metric", "Value", "Low", "High"), rows, note)


def worst_first(evaluation: Evaluation) -> list[int]:
    """Rows of the evaluation: the errors, most confident first, then the rest from least sure."""

    def badness(row: int) -> tuple[bool, float]:
        label, explanation = evaluation.cases[row].label or "", evaluation.explanations[row]
        return explanation.prediction == label, explanation.probabilities[label]

    return sorted(range(len(evaluation.cases)), key=badness)


def evaluation_page(title: str, evaluation: Evaluation, models: Sequence[Table], links: Mapping[int, str]) -> str:
    """`links` holds the address of each row's case report."""
    counts = zip(evaluation.classes, evaluation.confusion.tolist(), strict=True)
    columns = ("True class", *(f"Called {name}" for name in evaluation.classes))
    return render(
        "evaluation.html",
        title=title,
        evaluation=evaluation,
        metrics=metrics_table(evaluation),
        confusion=Table("Confusion matrix", columns, tuple((name, *row) for name, row in counts)),
        models=models,
        order=worst_first(evaluation),
        links=links,
    )
