"""The evaluation report."""

import base64
from collections.abc import Sequence

from pellucid.core.decision import DecisionRule
from pellucid.core.explanation import ModelCard
from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.report.case_list import CaseList
from pellucid.report.figures import Figure
from pellucid.report.metric_titles import METRIC_TITLES
from pellucid.report.pages import render


def metrics_table(evaluation: Evaluation) -> Table:
    """Without each class's own figures, which have a table of their own."""
    found = {METRIC_TITLES[name]: item for name, item in evaluation.metrics.items() if name in METRIC_TITLES}
    rows = tuple((title, item.value, item.low, item.high) for title, item in found.items())
    rule = evaluation.rule
    note = f"{len(evaluation.cases)} cases. Intervals are 95%, and allow for patients who have several cases."
    if isinstance(rule, DecisionRule):
        side = (
            f"The positive class is {rule.positive}."
            if rule.positive
            else "Each class is set against the rest, and averaged."
        )
        note += f" {side} Predictive values hold only where the classes are as common as here."
    return Table("Results", ("Metric", "Value", "Low", "High"), rows, note)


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
