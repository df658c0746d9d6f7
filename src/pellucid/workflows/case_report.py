"""An explanation that can write and show itself."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from pellucid.core.cases import Case, Failure
from pellucid.core.classifier import InterpretableClassifier
from pellucid.core.corrections import corrected, smallest_flip
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.runner import Runner
from pellucid.report.case_page import case_page
from pellucid.report.data import explanation_data, to_json
from pellucid.report.narrative import paragraph
from pellucid.storage.atomic import write_text
from pellucid.workflows.options import Location


class CaseReport(Explanation):
    @classmethod
    def of(cls, explanation: Explanation) -> "CaseReport":
        return cls(*(getattr(explanation, entry.name) for entry in fields(Explanation)))

    @property
    def text(self) -> str:
        return paragraph(self)

    def correct(self, marks: Mapping[str, bool]) -> "CaseReport":
        """The decision once these concepts are marked present (True) or absent (False)."""
        return corrected(self, marks)

    def smallest_flip(self) -> dict[str, bool] | None:
        """The fewest marks that would change the decision, or None where none can."""
        return smallest_flip(self)

    def to_dict(self) -> dict[str, Any]:
        return explanation_data(self)

    def to_html(self) -> str:
        return case_page(self)

    def save(self, path: Location) -> None:
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".json"):
            raise UsageError(f"{path}: an explanation is saved as .html or .json. Change the ending.")
        write_text(Path(path), self.to_html() if ending == ".html" else to_json(self.to_dict()))

    def __repr__(self) -> str:
        return f"<CaseReport {self.id}: {self.prediction}, probability {self.probability:.2f}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        style = "width: 100%; height: 60rem; border: 0; background: #fff"
        page = html.escape(self.to_html())
        return f'<iframe title="Case report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def write_case_pages(
    classifier: InterpretableClassifier, pages: Sequence[tuple[Case, Path]], runner: Runner
) -> list[Explanation | Failure]:
    """Each case's report at its path. The explanations come back without their pictures."""
    outcomes = []
    rendered = runner.map(partial(_rendered, classifier, runner.alone()), pages, "Writing case reports")
    for (_, path), (outcome, page) in zip(pages, rendered, strict=True):
        if page:
            write_text(path, page)
        outcomes.append(outcome)
    return outcomes


def _rendered(
    classifier: InterpretableClassifier, runner: Runner, page: tuple[Case, Path]
) -> tuple[Explanation | Failure, str]:
    case, path = page
    try:
        report = CaseReport.of(classifier.explain(case, runner))
    except InputError as error:
        return Failure(case.id, str(error)), ""
    bare = replace(report, picture=None, evidence=tuple(replace(item, place=None) for item in report.evidence))
    return bare, to_json(report.to_dict()) if path.suffix == ".json" else report.to_html()
