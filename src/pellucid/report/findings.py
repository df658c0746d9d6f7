"""What is seen in one case, with no decision, and its page."""

from dataclasses import dataclass

from pellucid.core.explanation import Evidence
from pellucid.core.places import Picture
from pellucid.report import narrative
from pellucid.report.pages import render
from pellucid.report.viewer import picture_data, places_data


@dataclass(frozen=True, eq=False)
class Findings:
    id: str
    evidence: tuple[Evidence, ...]  # measurements and then concepts, which have no effects
    doubts: tuple[str, ...]  # why it needs review
    notes: tuple[str, ...]
    picture: Picture | None = None

    @property
    def values(self) -> dict[str, float | str | None]:
        """By name. A yes/no concept's is the chance that it is present."""
        return {item.name: item.value for item in self.evidence}


def findings_page(case: Findings) -> str:
    assert case.picture is not None
    data = {
        "evidence": [{"name": item.variable.title, "scored": item.concept and item.call} for item in case.evidence],
        "images": [{"places": places_data(case.evidence, case.picture), "picture": picture_data(case.picture)}],
    }
    return render("findings.html", title=f"Findings of case {case.id}", case=case, words=narrative, data=data)
