"""A page of measurements and shipped concepts for each case, with no model and no labels."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Unpack

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import anatomy_named
from pellucid.anatomy.forms import Region
from pellucid.anatomy.recognition import Recognition, matches, shared_anatomy
from pellucid.core.cases import Case, Failure
from pellucid.core.errors import InputError
from pellucid.core.explanation import Evidence
from pellucid.core.tables import Cell, Results, Table
from pellucid.evidence.features.feature_set import form_of
from pellucid.evidence.measurements.feature_set import Measurements
from pellucid.evidence.outline_check import count_lesions, require_one_lesion
from pellucid.model.classifier import Classifier
from pellucid.model.file import read_model
from pellucid.reading.subject import Subject
from pellucid.report.findings import Findings, findings_page
from pellucid.report.pages import failure_lines, summary_page
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.workflows.arguments import as_path, cohort_from_inputs, public
from pellucid.workflows.keywords import FindingsKeywords, Input, Location
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs, replaces_results

_UNFAMILIAR = "It is unlike the images that the concepts were learnt from, so they may be wrong."
_UNREAD = "Its concepts cannot be read, as it is not of the form that they were learnt from."


@public(Training, ReadOptions, Writing, Running)
def findings(
    *inputs: Input | Iterable[Input], out: Location, **options: Unpack[FindingsKeywords]
) -> Results[Findings | Failure]:
    """Write into the folder `out` a page for each case of `inputs`: its measurements, and any shipped concepts."""
    cohort = cohort_from_inputs(inputs, options).image_by_image()
    named = parsed(Training, options).anatomy
    pages = [f"{stem}.html" for stem in file_names([case.id for case in cohort.cases])]
    outputs = Outputs(as_path(out), "set of findings", cohort.files, parsed(Writing, options).overwrite)
    outputs.claim("index.html", *pages)
    results: list[Findings | Failure] = []
    links = {}
    with running(parsed(Running, options)) as runner, outputs:
        anatomy = anatomy_named(named) if named else None
        if anatomy is None and len(inputs) < len(cohort):
            anatomy = shared_anatomy(cohort.cases, runner)
        work = partial(_described, anatomy, runner.jobs if len(cohort) == 1 else 1, runner.alone())
        for page, found in zip(pages, runner.map_cases(work, cohort.cases, "Writing findings"), strict=True):
            if isinstance(found, Failure):
                results.append(found)
                continue
            case, content = found
            results.append(case)
            outputs.write(page, content)
            links[f"{case.id} (needs review)" if case.doubts else case.id] = page
        if replaces_results(outputs.folder / "index.html", results):
            outputs.write("index.html", summary_page("Findings", failure_lines(results), links={"Cases": links}))
    return Results(results, Table.of("Findings", map(_record, results)))


def _record(found: Findings | Failure) -> dict[str, Cell]:
    if isinstance(found, Failure):
        return {"id": found.id, "note": found.reason}
    return {"id": found.id, **found.values, "note": " ".join((*found.doubts, *found.notes))}


def _described(anatomy: Anatomy | None, jobs: int, runner: Runner, case: Case) -> tuple[Findings, str]:
    """Its findings, without their places, and its page."""
    subject = Subject(case, jobs)
    anatomy = anatomy or Recognition([matches(subject)]).anatomy
    found = _measured(Measurements(anatomy), subject, runner)
    for path in anatomy.readers.values():
        found = _with_concepts(found, _reader(path), subject, runner)
    places = [item.place for item in found.evidence if item.place]
    page = findings_page(replace(found, picture=Measurements(anatomy).view(subject).picture(places, False)))
    return replace(found, evidence=tuple(replace(item, place=None) for item in found.evidence)), page


def _measured(measurements: Measurements, subject: Subject, runner: Runner) -> Findings:
    case = subject.case
    features = measurements.extractor.fetch(subject, runner)
    form = form_of(features)
    if form.found is Region.WHOLE:
        nothing = (
            "it has no mask or point, and no lungs or skin lesion were recognised, so there is nothing to measure."
        )
        raise InputError(f"{case.path}: {features.facts['fault'] or nothing}")
    if form.found is Region.MASK:
        require_one_lesion(case, count_lesions(subject, photograph=False))
    variables = measurements.variables(form)
    places = measurements.locate(measurements.view(subject), [item.name for item in variables], subject.jobs, False)
    evidence = (
        Evidence(variable, None if math.isnan(value) else value, (), place=places[variable.name])
        for variable, value in zip(variables, features.arrays["values"].tolist(), strict=True)
    )
    return Findings(case.id, tuple(evidence), tuple(features.facts["doubts"]), features.notes)


def _with_concepts(found: Findings, reader: Classifier, subject: Subject, runner: Runner) -> Findings:
    try:
        read = reader.explain(subject, runner)
    except InputError:
        return replace(found, notes=(*found.notes, _UNREAD))
    concepts = tuple(
        replace(item, effects=(), usual={}, concept=replace(item.concept, choices=()))
        for item in read.evidence
        if item.concept
    )
    is_unfamiliar = bool(read.unfamiliar) and read.unfamiliar != " ".join(found.doubts)
    return replace(found, evidence=found.evidence + concepts, doubts=found.doubts + (_UNFAMILIAR,) * is_unfamiliar)


@cache
def _reader(path: Path) -> Classifier:
    return replace(read_model(path)[0], reviews_border=False)
