"""An explanation that can write and show itself."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from pellucid.core.cases import Case, Failure
from pellucid.core.corrections import corrected, smallest_flip
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.variables import Mark
from pellucid.model.classifier import Classifier
from pellucid.report.case_page import case_page
from pellucid.report.data import explanation_data, to_json
from pellucid.report.narrative import paragraph
from pellucid.runtime.runner import Runner
from pellucid.settings.running import Writing
from pellucid.workflows.arguments import Location, as_path, public
from pellucid.writing.ownership import Outputs, claim_file


@dataclass(frozen=True, eq=False, repr=False)
class CaseReport(Explanation):
    inputs: Sequence[Path] = ()  # files that saving must not replace

    @classmethod
    def of(cls, explanation: Explanation, inputs: Sequence[Path] = ()) -> "CaseReport":
        return cls(**{entry.name: getattr(explanation, entry.name) for entry in fields(Explanation)}, inputs=inputs)

    @property
    def text(self) -> str:
        return paragraph(self)

    def correct(self, marks: Mapping[str, Mark]) -> "CaseReport":
        """The decision once these concepts are marked present (True) or absent (False), or with a grade or level."""
        return corrected(self, marks)

    def smallest_flip(self) -> dict[str, Mark] | None:
        """The fewest marks that would change the decision, or None where none can."""
        return smallest_flip(self)

    def to_dict(self) -> dict[str, Any]:
        return explanation_data(self)

    def to_html(self) -> str:
        return case_page(self)

    @public(Writing)
    def save(self, path: Location, *, overwrite: bool = False) -> None:
        """Write the report to `path`, as .html or .json."""
        write = claim_file(as_path(path), "explanation", (".html", ".json"), self.inputs, overwrite)
        write(self.to_html() if Path(path).suffix.lower() == ".html" else to_json(self.to_dict()))

    def __repr__(self) -> str:
        return f"<CaseReport {self.id}: {self.prediction}, probability {self.probability:.2f}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        style = "width: 100%; height: 60rem; border: 0; background: #fff"
        page = html.escape(self.to_html())
        return f'<iframe title="Case report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def write_case_pages(
    classifier: Classifier, pages: Sequence[tuple[Case, str]], outputs: Outputs, runner: Runner
) -> list[Explanation | Failure]:
    """Each case's report under its file name. The explanations come back without their pictures."""
    outcomes = []
    rendered = runner.map(partial(_rendered, classifier, runner.alone()), pages, "Writing case reports")
    for (_, name), (outcome, page) in zip(pages, rendered, strict=True):
        if page:
            outputs.write(name, page)
        outcomes.append(outcome)
    return outcomes


def _rendered(classifier: Classifier, runner: Runner, page: tuple[Case, str]) -> tuple[Explanation | Failure, str]:
    case, name = page
    try:
        report = CaseReport.of(classifier.explain(case, runner))
    except InputError as error:
        return Failure(case.id, str(error)), ""
    bare = replace(report, picture=None, evidence=tuple(replace(item, place=None) for item in report.evidence))
    return bare, to_json(report.to_dict()) if name.endswith(".json") else report.to_html()
