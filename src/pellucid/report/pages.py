"""The template engine, and the plain page of tables that several commands write."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from pellucid.core.results import Estimate, Finding
from pellucid.core.tables import Table
from pellucid.core.version import __version__
from pellucid.core.wording import amount, span
from pellucid.report.narrative import percent


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pellucid.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, amount=amount, span=span, percent=percent)
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def summary_page(
    title: str,
    notes: Sequence[str] = (),
    tables: Sequence[Table] = (),
    findings: Sequence[Finding] = (),
    aucs: Mapping[str, Estimate] | None = None,
    links: Mapping[str, Mapping[str, str]] | None = None,
) -> str:
    """`aucs` are drawn with their intervals. `links` holds, under each heading, addresses by their text."""
    return render(
        "summary.html", title=title, notes=notes, tables=tables, findings=findings, aucs=aucs or {}, links=links or {}
    )
