"""What `evaluate`, `crossval` and `compare` all write: figures, tables, methods and the page that holds them."""

import re
from collections.abc import Sequence

from pellucid.core.explanation import ModelCard
from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.report.case_list import CaseList
from pellucid.report.data import to_csv
from pellucid.report.evaluation_page import study_page
from pellucid.report.figures import FIGURE_NAMES, Figure
from pellucid.report.methods import Methods
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs

ATLAS = "atlas.html"
STUDY_FILES = (
    "report.html",
    "methods.txt",
    *(f"figures/{name}.{ending}" for name in FIGURE_NAMES for ending in ("svg", "pdf")),
)


def write_study(
    outputs: Outputs,
    title: str,
    evaluation: Evaluation,
    first: Table,
    figures: Sequence[Figure],
    last: Sequence[Table],
    methods: Methods,
    listing: CaseList | None = None,
    model: ModelCard | None = None,
    folder: str = "",
    has_atlas: bool = False,
) -> None:
    """`first` and `last` come before and after the evaluation's own tables."""
    for figure in figures:
        outputs.write(f"{folder}figures/{figure.name}.svg", figure.svg)
        outputs.write(f"{folder}figures/{figure.name}.pdf", figure.pdf)
    tables = [*evaluation.tables, *(table for table in last if table.rows)]
    checklist = methods.checklist(evaluation)
    rows = tuple((name, *row) for name, curve in evaluation.decision_curves.items() for row in curve.tolist())
    benefit = Table("Decision curve", ("class", "threshold", "net_benefit", "net_benefit_of_acting_on_all"), rows)
    written = [first, *tables, *[benefit] * bool(rows), *checklist]
    names = file_names([re.sub(r"\W+", "-", table.title.lower()) for table in written])
    for name, table in zip(names, written, strict=True):
        outputs.write(f"{folder}tables/{name}.csv", to_csv(table))
    paragraph = methods.paragraph(evaluation)
    outputs.write(f"{folder}methods.txt", paragraph + "\n")
    page = study_page(
        title, evaluation, first, figures, tables, paragraph, checklist, listing, model, ATLAS if has_atlas else ""
    )
    outputs.write(f"{folder}report.html", page)
