"""Contour features as a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.report.data import number_lines
from pellucid.storage.atomic import check_not_input, check_writable, write_lines
from pellucid.workflows.learners import make_extraction
from pellucid.workflows.options import Data, Location, Recipe, take_inputs
from pellucid.workflows.running import running


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row a case. A value is NaN where the case failed, or is in other units than the column."""

    ids: list[str]
    columns: list[str]
    values: np.ndarray
    notes: list[str]
    failures: list[Failure]


def features(
    *inputs: Data | Case,
    out: Location | None = None,
    preset: str = "default",
    size: str | tuple[int, int, int] | None = None,
    region: str | None = None,
    **options: Any,
) -> FeatureTable:
    """Unscaled features. `out` is a CSV file to write."""
    cohort = take_inputs(inputs, options)
    extraction = make_extraction(Recipe(preset=preset, size=size, region=region))
    if out is not None:
        check_writable(Path(out), ending=".csv")
        check_not_input(Path(out), cohort.files)
    with running(options) as runner:
        outcomes = list(extraction.extract(cohort.cases, runner))
    position: dict[str, int] = {}
    places = {
        scale: np.array(
            [position.setdefault(feature.name, len(position)) for feature in extraction.features.catalogue(scale)]
        )
        for scale in dict.fromkeys(outcome.scale for outcome in outcomes if not isinstance(outcome, Failure))
    }
    values = np.full((len(cohort), len(position)), np.nan)
    for row, outcome in zip(values, outcomes, strict=True):
        if not isinstance(outcome, Failure):
            row[places[outcome.scale]] = outcome.values
    notes = [outcome.reason if isinstance(outcome, Failure) else " ".join(outcome.notes) for outcome in outcomes]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    table = FeatureTable([case.id for case in cohort.cases], list(position), values, notes, failures)
    if out is not None:
        write_lines(Path(out), number_lines(table.ids, table.columns, values, notes))
    return table
