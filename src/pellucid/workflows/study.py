"""What `evaluate`, `crossval` and `compare` all write: figures, tables, methods and the page that holds them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from pellucid.core.explanation import ModelCard
from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.model.classifier import Classifier
from pellucid.model.fitting import COUNTS
from pellucid.model.heads import TreeHead
from pellucid.model.selection import REDUNDANT_CORRELATION
from pellucid.report.case_list import CaseList
from pellucid.report.data import to_csv
from pellucid.report.evaluation_page import confusion_table, study_page
from pellucid.report.figures import Figure
from pellucid.report.methods import Methods
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs

ATLAS = "atlas.html"
STUDY_FILES = (
    "report.html",
    "methods.txt",
    *(f"figures/{name}.{ending}" for name in ("roc", "calibration", "decision-curve") for ending in ("svg", "pdf")),
)


def methods_of(classifier: Classifier, options: Mapping[str, Any], training: str, scoring: str) -> Methods:
    """`options` are those that it was trained with."""
    evidence = [source.account for source in classifier.sources]
    if options.get("concepts_from") and "concepts" in classifier.kinds:
        evidence.append("The reader of concepts was trained on other data, and was not changed.")
    if isinstance(classifier.head, TreeHead):
        head = "A decision tree, whose depth was chosen by inner cross-validation, combined them."
    elif classifier.card.as_published:
        head = "A linear model combined them all, as in the method's paper."
    elif classifier.stability is None:
        head = f"A logistic regression combined {len(classifier.head.columns)} of them."
    else:
        most = max(COUNTS[-1], len(classifier.head.columns))
        head = (
            f"Ridge logistic regression combined up to {most} of them, chosen one at a time so that no two "
            f"correlated by {REDUNDANT_CORRELATION} or more, and no weight went against its variable's own trend. Its "
            "settings were chosen by inner cross-validation."
        )
    aim = f"a sensitivity of {share:g}" if (share := options.get("sensitivity")) else "the best balanced accuracy"
    threshold = f"Probabilities were calibrated on held-out training cases, and the threshold was set there for {aim}."
    if classifier.card.as_published and not options.get("sensitivity") and classifier.stability is None:
        threshold = "Probabilities were calibrated on held-out training cases, and the network's decisions were kept."
    return Methods(
        classifier.rule, evidence, head, threshold, f"{training} The seed was {options.get('seed', 0)}.", scoring
    )


def write_study(
    outputs: Outputs,
    title: str,
    evaluation: Evaluation,
    first: Table,
    figures: Sequence[Figure],
    last: Table,
    methods: Methods,
    listing: CaseList | None = None,
    model: ModelCard | None = None,
    folder: str = "",
    has_atlas: bool = False,
) -> None:
    """`first` and `last` are the tables that come before and after the evaluation's own."""
    for figure in figures:
        outputs.write(f"{folder}figures/{figure.name}.svg", figure.svg)
        outputs.write(f"{folder}figures/{figure.name}.pdf", figure.pdf)
    tables = [confusion_table(evaluation), *evaluation.tables, last]
    checklist = methods.checklist(evaluation)
    rows = tuple((name, *row) for name, curve in evaluation.decision_curves.items() for row in curve.tolist())
    benefit = Table("Decision curve", ("class", "threshold", "net_benefit", "net_benefit_of_acting_on_all"), rows)
    written = [first, *tables, benefit, *checklist]
    names = file_names([re.sub(r"\W+", "-", table.title.lower()) for table in written])
    for name, table in zip(names, written, strict=True):
        outputs.write(f"{folder}tables/{name}.csv", to_csv(table))
    paragraph = methods.paragraph(evaluation)
    outputs.write(f"{folder}methods.txt", paragraph + "\n")
    page = study_page(
        title, evaluation, first, figures, tables, paragraph, checklist, listing, model, ATLAS if has_atlas else ""
    )
    outputs.write(f"{folder}report.html", page)
