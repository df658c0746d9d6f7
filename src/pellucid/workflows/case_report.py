"""An explanation that can write and show itself."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from pellucid.core.corrections import corrected, smallest_flip
from pellucid.core.explanation import Explanation
from pellucid.core.tables import Table
from pellucid.core.variables import Mark
from pellucid.report.case_page import Similar, case_page
from pellucid.report.data import explanation_data, to_json
from pellucid.report.narrative import paragraph
from pellucid.settings.fields import parsed
from pellucid.settings.running import Writing
from pellucid.workflows.arguments import as_path, public
from pellucid.workflows.gallery import Examples
from pellucid.workflows.keywords import Location, SaveKeywords
from pellucid.writing.ownership import claim_file

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class CaseReport(Explanation):
    inputs: Sequence[Path] = ()  # files that saving must not replace
    similar: Similar | None = None
    examples: Examples | None = None

    @classmethod
    def of(
        cls,
        explanation: Explanation,
        inputs: Sequence[Path] = (),
        similar: Similar | None = None,
        examples: Examples | None = None,
    ) -> CaseReport:
        return cls(
            **{entry.name: getattr(explanation, entry.name) for entry in fields(Explanation)},
            inputs=inputs,
            similar=similar,
            examples=examples,
        )

    @property
    def text(self) -> str:
        return paragraph(self)

    def correct(self, marks: Mapping[str, Mark]) -> CaseReport:
        """The decision once these concepts are marked present (True) or absent (False), or with a grade or level."""
        return corrected(self, marks)

    def smallest_flip(self) -> dict[str, Mark] | None:
        """The fewest marks that would change the decision, or None where none can."""
        return smallest_flip(self)

    def to_dict(self) -> dict[str, Any]:
        data = explanation_data(self)
        if self.similar:
            data["similar"] = [
                dict(zip(("id", "label", "distance"), row, strict=False)) for row in self.similar.table.rows
            ]
        return data

    def to_frame(self) -> DataFrame:
        """A row for each piece of evidence."""
        rows = tuple(
            (part.name, part.evidence.variable.title, part.value, part.evidence.unit, part.contribution)
            for part in self.contributions
        )
        return Table("", ("name", "meaning", "value", "unit", "contribution"), rows).to_frame()

    def to_html(self) -> str:
        return case_page(self, similar=self.similar, examples=self.examples)

    @public(Writing)
    def save(self, path: Location, **options: Unpack[SaveKeywords]) -> None:
        """Write the report to `path`, as .html or .json."""
        write = claim_file(
            as_path(path), "explanation", (".html", ".json"), self.inputs, parsed(Writing, options).overwrite
        )
        write(self.to_html() if Path(path).suffix.lower() == ".html" else to_json(self.to_dict()))

    def __repr__(self) -> str:
        return f"<CaseReport {self.id}: {self.headline}, {self.rule.details(self.class_scores)}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        style = "width: 100%; height: 60rem; border: 0"
        sandbox = "allow-scripts allow-downloads"
        page = html.escape(self.to_html())
        return f'<iframe title="Case report" sandbox="{sandbox}" style="{style}" srcdoc="{page}"></iframe>'
