"""Measurements and contour features as a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Unpack

import msgspec
import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import ANATOMIES, OTHER, anatomy_named
from pellucid.anatomy.forms import Form, Region
from pellucid.anatomy.recognition import Recognition, anatomy_in_words, implied_anatomy, matches
from pellucid.core.cases import Case, Cohort, Failure
from pellucid.core.errors import InputError, UsageError
from pellucid.core.tables import Table
from pellucid.evidence.contours.feature_set import Contours
from pellucid.evidence.features.feature_set import FeatureSet, form_of
from pellucid.evidence.measurements.feature_set import Measurements
from pellucid.evidence.outline_check import count_lesions, require_one_lesion
from pellucid.networks.shipped import APPEARANCE_1
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with
from pellucid.reading.subject import Subject
from pellucid.report.data import number_lines
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.workflows.arguments import as_path, cohort_from_inputs, log, public
from pellucid.workflows.keywords import FeatureKeywords, Input, Location
from pellucid.writing.ownership import claim_file, replaces_results

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """A row a case. A value is NaN where the case failed, or the column does not apply to it."""

    ids: list[str]
    columns: list[str]
    values: np.ndarray
    notes: list[str]
    failures: list[Failure]

    def to_frame(self) -> DataFrame:
        rows = ((name, *row, note) for name, row, note in zip(self.ids, self.values.tolist(), self.notes, strict=True))
        return Table("", ("id", *self.columns, "note"), tuple(rows)).to_frame()


@public(Training, ReadOptions, Writing, Running)
def features(
    *inputs: Input | Iterable[Input], out: Location | None = None, **options: Unpack[FeatureKeywords]
) -> FeatureTable:
    """The unscaled contour features and measurements of `inputs`. `out` is a CSV file to write."""
    cohort = cohort_from_inputs(inputs, options).image_by_image()
    settings = parsed(Training, options)
    _feature_sets(settings, _named_anatomy(settings) or OTHER)  # refuses options that do not fit
    write = out and claim_file(
        as_path(out), "table of features", (".csv",), cohort.files, parsed(Writing, options).overwrite
    )
    with running(parsed(Running, options)) as runner:
        results = _measured(cohort.cases, settings, runner)
    table = _tabulated(settings, cohort, results)
    if write and out and replaces_results(as_path(out), results):
        write(number_lines(table.ids, table.columns, table.values, table.notes))
    return table


def _named_anatomy(settings: Training) -> Anatomy | None:
    if settings.anatomy:
        return anatomy_named(settings.anatomy)
    if settings.preset == "paper" or settings.region == Region.WHOLE:
        return OTHER  # whole images are read alike, whatever they show
    implied = implied_anatomy(settings)
    return implied[0] if implied else None


def _feature_sets(settings: Training, anatomy: Anatomy) -> list[FeatureSet]:
    contours = Contours.of(settings, anatomy)
    offered = [contours] if contours.reads_whole else [contours, Measurements(anatomy, contours.region)]
    if unknown := set(settings.evidence) - {item.kind for item in offered}:
        raise UsageError(
            f"--evidence is '{unknown.pop()}'. A table of features holds contours and, unless scans are read whole, "
            "measurements."
        )
    return [item for item in offered if item.kind in settings.evidence or not settings.evidence]


def _measured(cases: Sequence[Case], settings: Training, runner: Runner) -> list[Features | Failure]:
    """Each case is recognised while it is open. Those that differ from most of their like are then read again."""
    named = _named_anatomy(settings)
    results = list(extract_each(_extractor(settings, named), cases, runner))
    alike = defaultdict(list)
    for row, (case, found) in enumerate(zip(cases, results, strict=True)):
        if not named and isinstance(found, Features):
            alike[case.mask is None, ends_with(case.path, PICTURE_ENDINGS)].append((row, found.facts))
    for members in alike.values():
        anatomy = Recognition([facts["matches"] for _, facts in members]).anatomy
        log.info(anatomy_in_words(anatomy))
        rows = [row for row, facts in members if facts["anatomy"] != anatomy.name]
        again = extract_each(_extractor(settings, anatomy), [cases[row] for row in rows], runner)
        for row, found in zip(rows, again, strict=True):
            results[row] = found
    return [_unless_refused(settings, case, found) for case, found in zip(cases, results, strict=True)]


def _extractor(settings: Training, anatomy: Anatomy | None) -> Extractor:
    key = f"features {settings} {anatomy or [*ANATOMIES.values(), APPEARANCE_1]}"
    return Extractor(key, partial(_extract, settings, anatomy))


def _extract(settings: Training, anatomy: Anatomy | None, subject: Subject) -> Features:
    found = {} if anatomy else matches(subject)
    anatomy = anatomy or Recognition([found]).anatomy
    feature_sets = _feature_sets(settings, anatomy)
    parts = [item.extractor.extract(subject) for item in feature_sets]
    follows_mask = form_of(parts[0]).found is Region.MASK
    facts = {
        "matches": found,
        "anatomy": anatomy.name,
        "forms": [part.facts["form"] for part in parts],
        "fault": max(part.facts["fault"] for part in parts),
        "lesions": count_lesions(subject, photograph=False) if follows_mask else 1,
    }
    values = np.concatenate([part.arrays["values"] for part in parts])
    return Features({"values": values}, tuple(dict.fromkeys(note for part in parts for note in part.notes)), facts)


def _unless_refused(settings: Training, case: Case, found: Features | Failure) -> Features | Failure:
    if isinstance(found, Failure):
        return found
    first, *_ = _feature_sets(settings, anatomy_named(found.facts["anatomy"]))
    objection = found.facts["fault"] or first.objection(msgspec.convert(found.facts["forms"][0], Form))
    if not objection and not found.arrays["values"].size:
        objection = "it has no mask, and no region was found, so there is nothing to measure. Give a mask."
    try:
        if objection:
            raise InputError(f"{case.path}: {objection}")
        require_one_lesion(case, found.facts["lesions"])
    except InputError as error:
        return Failure.of(case, error)
    return found


def _tabulated(settings: Training, cohort: Cohort, results: Sequence[Features | Failure]) -> FeatureTable:
    position: dict[str, int] = {}

    @cache
    def columns_of(anatomy: str, forms: tuple[Form, ...]) -> list[int]:
        pairs = zip(_feature_sets(settings, anatomy_named(anatomy)), forms, strict=True)
        names = (variable.name for feature_set, form in pairs for variable in feature_set.variables(form))
        return [position.setdefault(name, len(position)) for name in names]

    cells = [
        (row, columns_of(found.facts["anatomy"], msgspec.convert(found.facts["forms"], tuple[Form, ...])), found)
        for row, found in enumerate(results)
        if isinstance(found, Features)
    ]
    values = np.full((len(cohort), len(position)), np.nan)
    for row, columns, found in cells:
        values[row, columns] = found.arrays["values"]
    notes = [found.reason if isinstance(found, Failure) else " ".join(found.notes) for found in results]
    failures = [found for found in results if isinstance(found, Failure)]
    return FeatureTable([case.id for case in cohort.cases], list(position), values, notes, failures)
