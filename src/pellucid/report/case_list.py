"""A cohort's list of cases, and each case's place in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pellucid.core.cases import Case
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


def worst_first(explanations: Sequence[Explanation], cases: Sequence[Case]) -> list[int]:
    errors = [said.rule.error(said.class_scores, case) for said, case in zip(explanations, cases, strict=True)]
    return sorted(range(len(cases)), key=lambda row: -errors[row])


def listings(pages: Mapping[int, str], labels: Sequence[str | None], list_page: str) -> dict[int, Listing]:
    """`pages` holds each row's file, in the list's order."""
    names = [None, *(PurePosixPath(page).name for page in pages.values()), None]
    return {row: Listing(list_page, labels[row], names[at], names[at + 2]) for at, row in enumerate(pages)}


def case_list(
    title: str,
    explanations: Sequence[Explanation],
    cases: Sequence[Case],
    order: Sequence[int],
    pages: Mapping[int, str],
    subgroups: Mapping[str, Sequence[str]],
) -> CaseList:
    """`subgroups` holds, under a column's name, each row's group."""
    rule = explanations[0].rule
    decisions = {"Decision": [said.headline for said in explanations]} if rule.classes else {}
    truth = "True class" if rule.outcome == "class" else "Truth"
    truths = {}
    results = {}
    if any(case.label_in_words for case in cases):
        truths = {truth: [case.label_in_words or "" for case in cases]}
        words = [said.rule.result(said.class_scores, case) for said, case in zip(explanations, cases, strict=True)]
        results = {"Result": words} if any(words) else {}
    facts = truths | decisions | results
    choices = facts | {"Review": ["needed" if said.review else "not needed" for said in explanations]}
    if truths:
        choices[truth] = [case.label or "" for case in cases]  # a number's stratum
    choices |= {f"Subgroup: {column}": list(names) for column, names in subgroups.items()}
    filters = {name: sorted(set(values) - {""}) for name, values in choices.items()}
    first = bool(rule.positive)  # of two probabilities, one says all
    rows = []
    for row in order:
        said = explanations[row]
        figures = list(said.rule.figures(said.class_scores).values())[first:]
        cells: tuple[Cell, ...] = (said.id, *(values[row] for values in facts.values()), *figures, _why(said))
        keys = (filters[name].index(values[row]) if values[row] else -1 for name, values in choices.items())
        rows.append(CaseRow(cells, tuple(keys), pages.get(row)))
    columns = ("Case", *facts, *list(rule.figures(explanations[0].class_scores))[first:], "Review")
    return CaseList(title, columns, filters, tuple(rows))


def _why(said: Explanation) -> str:
    if said.unfamiliar:
        return "unfamiliar"
    if said.unsteady:
        return "hangs on the outline"
    return "" if not said.review else "near the threshold" if said.rule.classes else "beyond the values learnt"
