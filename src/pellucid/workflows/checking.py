"""Listing a data set's cases, and finding all that is wrong with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pellucid.core.cases import Cohort, Split
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.validation.checks import Checked, check_cohort
from pellucid.validation.inspection import PHOTOGRAPH
from pellucid.validation.problems import blank_mask_problems
from pellucid.workflows.arguments import Data, Location, Names, cohort_from, public


@public(ReadOptions, Training)
def read_data(
    data: Location,
    *,
    preset: str = "default",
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
) -> Cohort:
    """List the cases of `data` without reading its images. Every function takes the result in place of a path."""
    given = locals()
    return cohort_from(data, given).for_preset(parsed(Training, given).preset)


@public(ReadOptions, Running)
def check(
    data: Data,
    *,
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
    jobs: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
    cache: bool = True,
    progress: bool = False,
) -> Checked:
    """Read every case of `data`. The result's `problems` would stop training; its `warnings` would not."""
    given = locals()
    cohort = cohort_from(data, given)
    with running(parsed(Running, given)) as runner:
        checked = check_cohort(cohort, runner, with_concepts=bool(cohort.concepts))
    if any(item.kind == PHOTOGRAPH for item in checked.seen.values()):
        return replace(
            checked,
            problems=(*checked.problems, *blank_mask_problems(cohort.where(Split.TRAIN, Split.VALIDATION, None))),
        )
    return checked
