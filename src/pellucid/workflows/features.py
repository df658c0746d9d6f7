"""Measurements and contour features as a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.errors import InputError, UsageError
from pellucid.evidence.contours.gauge import ContourGauge
from pellucid.evidence.measurements.gauge import MeasurementGauge
from pellucid.evidence.observing import observe
from pellucid.evidence.outlines import require_one_lesion
from pellucid.evidence.scans.forms import INVERTED, ScanForm
from pellucid.evidence.scans.gauge import Gauge, form_of
from pellucid.report.data import number_lines
from pellucid.runtime.runner import Measurement
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.workflows.arguments import Input, Location, Names, Triple, as_path, cohort_from_inputs, public
from pellucid.writing.ownership import claim_file, replaces_results


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row a case. A value is NaN where the case failed, or the column does not apply to it."""

    ids: list[str]
    columns: list[str]
    values: np.ndarray
    notes: list[str]
    failures: list[Failure]


@public(Training, ReadOptions, Writing, Running)
def features(
    *inputs: Input | Iterable[Input],
    out: Location | None = None,
    evidence: Names = (),
    preset: str = "default",
    size: Triple | None = None,
    region: str = "auto",
    mask: Location | None = None,
    roi: str | int | None = None,
    columns: Mapping[str, str] | None = None,
    class_map: Mapping[str, str] | None = None,
    classes: Names = (),
    missing: Mapping[str, object] | None = None,
    real: Mapping[str, object] | None = None,
    series: str | int | None = None,
    spacing: str | float | Sequence[float] | None = None,
    override_spacing: bool = False,
    intensity: str | None = None,
    rois: Names | Mapping[str | int, str] = (),
    paper_split: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
    cache: bool = True,
    progress: bool = False,
) -> FeatureTable:
    """The unscaled contour features and measurements of `inputs`. `out` is a CSV file to write."""
    given = locals()
    cohort, gauges = cohort_from_inputs(inputs, given), _gauges(parsed(Training, given))
    write = out and claim_file(as_path(out), "table of features", (".csv",), cohort.files, overwrite)
    with running(parsed(Running, given)) as runner:
        found = observe([gauge.observer for gauge in gauges], cohort.cases, runner)
        outcomes = [
            _unless_refused(gauges[0], case, outcome) for case, outcome in zip(cohort.cases, found, strict=True)
        ]
    table = _tabulated(gauges, cohort, outcomes)
    if write and out and replaces_results(as_path(out), outcomes):
        write(number_lines(table.ids, table.columns, table.values, table.notes))
    return table


def _gauges(settings: Training) -> list[Gauge]:
    contours = ContourGauge.of(settings)
    offered = [contours] if contours.reads_whole else [contours, MeasurementGauge(contours.region)]
    for name in set(settings.kinds) - {gauge.kind for gauge in offered}:
        raise UsageError(
            f"--evidence is '{name}'. A table of features holds contours and, unless scans are read whole, "
            "measurements."
        )
    return [gauge for gauge in offered if gauge.kind in settings.kinds or not settings.kinds]


def _unless_refused(gauge: Gauge, case: Case, outcome: list[Measurement] | Failure) -> list[Measurement] | Failure:
    if isinstance(outcome, Failure):
        return outcome
    form = form_of(outcome[0])
    objection = INVERTED if any(form_of(item).inverted for item in outcome) else gauge.objection(form)
    if not objection and not outcome[0].arrays["values"].size:
        objection = (
            "it has no mask and shows no lungs, so there is nothing to measure. Give --mask, or a 'mask' column."
        )
    try:
        if objection:
            raise InputError(f"{case.path}: {objection}")
        require_one_lesion(case, outcome[0])
    except InputError as error:
        return Failure.of(case, error)
    return outcome


def _tabulated(
    gauges: Sequence[Gauge], cohort: Cohort, outcomes: Sequence[list[Measurement] | Failure]
) -> FeatureTable:
    measured = {row: outcome for row, outcome in enumerate(outcomes) if not isinstance(outcome, Failure)}
    position: dict[str, int] = {}
    cells = []
    for at, gauge in enumerate(gauges):
        places: dict[ScanForm, np.ndarray] = {}
        for row, parts in measured.items():
            if (form := form_of(parts[at])) not in places:
                names = (variable.name for variable in gauge.variables(form))
                places[form] = np.array([position.setdefault(name, len(position)) for name in names], dtype=int)
            cells.append((row, places[form], parts[at].arrays["values"]))
    values = np.full((len(cohort), len(position)), np.nan)
    for row, columns, found in cells:
        values[row, columns] = found
    notes = [
        outcome.reason
        if isinstance(outcome, Failure)
        else " ".join(dict.fromkeys(note for part in outcome for note in part.notes))
        for outcome in outcomes
    ]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    return FeatureTable([case.id for case in cohort.cases], list(position), values, notes, failures)
