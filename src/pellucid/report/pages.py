"""The template engine, and the plain page of tables that several commands write."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from typing import Any

from pellucid.core.cases import Failure
from pellucid.core.explanation import ModelCard
from pellucid.core.results import Finding
from pellucid.core.tables import Table
from pellucid.core.version import __version__
from pellucid.core.wording import amount, percent, span


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined  # late, as many commands write no page

    environment = Environment(
        loader=PackageLoader("pellucid.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        version=__version__, amount=amount, span=span, percent=percent, failure_lines=failure_lines
    )
    return environment


def render(template: str, **values: Any) -> str:
    return (
        _environment()
        .get_template(template)
        .render({"model": None, "listing": None, "today": date.today().isoformat(), **values})
    )


def summary_page(
    title: str,
    notes: Sequence[str] = (),
    tables: Sequence[Table] = (),
    findings: Sequence[Finding] = (),
    links: Mapping[str, Mapping[str, str]] | None = None,
    model: ModelCard | None = None,
    listing: object = None,
) -> str:
    """`links` holds, under each heading, addresses by their text. `listing` is a list of cases."""
    return render(
        "summary.html",
        title=title,
        notes=notes,
        tables=tables,
        findings=findings,
        model=model,
        listing=listing,
        links=links or {},
    )


def failure_lines(results: Iterable[object]) -> list[str]:
    counts = Counter(result.for_page for result in results if isinstance(result, Failure))
    return [line if count == 1 else line.replace("A case", f"{count} cases each", 1) for line, count in counts.items()]
