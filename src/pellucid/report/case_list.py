"""A cohort's list of cases, and each case's place in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pellucid.core.explanation import Explanation
from pellucid.core.tables import Cell
from pellucid.report.case_page import Listing


@dataclass(frozen=True)
class CaseRow:
    cells: tuple[Cell, ...]
    keys: tuple[int, ...]  # under each filter, the position of its value
    page: str | None


@dataclass(frozen=True)
class CaseList:
    title: str
    columns: tuple[str, ...]
    filters: Mapping[str, Sequence[str]]
    rows: tuple[CaseRow, ...]


def worst_first(explanations: Sequence[Explanation], labels: Sequence[str | None]) -> list[int]:
    """The errors, most confident first, then the rest from least sure."""

    def badness(row: int) -> tuple[bool, float]:
        return explanations[row].prediction == labels[row], explanations[row].probabilities[labels[row] or ""]

    return sorted(range(len(labels)), key=badness)


def listings(pages: Mapping[int, str], labels: Sequence[str | None], list_page: str) -> dict[int, Listing]:
    """`pages` holds each row's file, in the list's order."""
    names = [None, *(PurePosixPath(page).name for page in pages.values()), None]
    return {row: Listing(list_page, labels[row], names[at], names[at + 2]) for at, row in enumerate(pages)}


def case_list(
    title: str,
    explanations: Sequence[Explanation],
    labels: Sequence[str | None],
    order: Sequence[int],
    pages: Mapping[int, str],
    subgroups: Mapping[str, Sequence[str]],
) -> CaseList:
    """`subgroups` holds, under a column's name, each row's group."""
    rule = explanations[0].rule
    facts: dict[str, Sequence[str]] = {"Decision": [said.prediction for said in explanations]}
    if any(labels):
        results = [
            "" if label not in rule.classes else "right" if label == said.prediction else "wrong"
            for said, label in zip(explanations, labels, strict=True)
        ]
        facts = {"True class": [label or "" for label in labels], **facts, "Result": results}
    facts["Review"] = ["needed" if said.review else "not needed" for said in explanations]
    groups = {f"Subgroup: {column}": names for column, names in subgroups.items()}
    filters = {name: sorted(set(values) - {""}) for name, values in (facts | groups).items()}
    spoken_for = rule.classes[bool(rule.positive) :]
    rows = []
    for row in order:
        said = explanations[row]
        words = [values[row] for name, values in facts.items() if name != "Review"]
        cells: tuple[Cell, ...] = (said.id, *words, *(said.probabilities[name] for name in spoken_for), _why(said))
        keys = (filters[name].index(values[row]) if values[row] else -1 for name, values in (facts | groups).items())
        rows.append(CaseRow(cells, tuple(keys), pages.get(row)))
    columns = ("Case", *list(facts)[:-1], *(f"Probability of {name}" for name in spoken_for), "Review")
    return CaseList(title, columns, filters, tuple(rows))


def _why(said: Explanation) -> str:
    if said.unfamiliar:
        return "unfamiliar"
    return "hangs on the outline" if said.unsteady else "near the threshold" if said.review else ""
