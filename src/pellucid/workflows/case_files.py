"""Each case of a cohort as files: a page, JSON, label maps, or DICOM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pellucid.core.cases import Case, Failure
from pellucid.core.errors import FailureKind, InputError, failing_as
from pellucid.core.explanation import Explanation
from pellucid.model.classifier import Classifier
from pellucid.reading.subject import Subject
from pellucid.report.case_page import Listing, case_page
from pellucid.report.data import to_json
from pellucid.runtime.runner import Runner
from pellucid.workflows.case_report import CaseReport
from pellucid.workflows.gallery import Examples
from pellucid.workflows.similar import Archive
from pellucid.writing.names import file_names
from pellucid.writing.nifti import overlay_files
from pellucid.writing.overlays import overlays_of
from pellucid.writing.ownership import Content, Outputs

FIRST_FILE = {"html": "{}.html", "json": "{}.json", "nifti": "{}/labels.txt", "dicom": "{}.sr.dcm"}


@dataclass(frozen=True, eq=False)
class CaseJob:
    """One case to explain."""

    classifier: Classifier
    case: Case
    stem: str  # of its files, within the output folder
    listing: Listing | None = None
    kind: str = "html"
    examples: Examples | None = None


def stem_of(name: str, kind: str) -> str:
    """The case of a label map or a SEG, which a new explanation of it may no longer have. Nothing for another file."""
    if kind == "dicom" and name.endswith(".seg.dcm"):
        return name.removesuffix(".seg.dcm")
    return name.rpartition("/")[0] if kind == "nifti" else ""


def write_case_files(
    jobs: Sequence[CaseJob], outputs: Outputs, runner: Runner, archive: Archive | None = None
) -> list[Explanation | Failure]:
    """The explanations come back without their pictures."""
    results = []
    # What this run remembers is too large to send to other processes, which find it in the cache.
    light = runner.cache is not None and not any(
        item.device_name for job in jobs[:1] for item in job.classifier.extractors
    )
    work = partial(_rendered, replace(runner.alone(), memory={}) if light else runner.alone(), archive)
    for result, files in runner.map(work, jobs, "Writing case reports", light):
        for name, content in files.items():
            outputs.write(name, content)
        results.append(result)
    return results


def _rendered(
    runner: Runner, archive: Archive | None, job: CaseJob
) -> tuple[Explanation | Failure, Mapping[str, Content]]:
    case = job.classifier.with_own_rois(job.case)
    subject = Subject(case, runner.jobs, runner.device, every_slice=job.kind in ("nifti", "dicom"))
    try:
        explanation = job.classifier.explain(subject, runner)
        report = CaseReport.of(explanation, similar=archive.nearest(case, explanation, runner) if archive else None)
        files = _files(job, subject, report)
    except InputError as error:
        return Failure.of(case, error), {}
    bare = tuple(replace(item, place=None, earlier_place=None) for item in report.evidence)
    return replace(report, pictures={}, evidence=bare, similar=None), files


@failing_as(FailureKind.EXPORT)
def _files(job: CaseJob, subject: Subject, report: CaseReport) -> Mapping[str, Content]:
    first = FIRST_FILE[job.kind].format(job.stem)
    if job.kind == "html":
        return {first: case_page(report, job.listing, report.similar, job.examples)}
    if job.kind == "json":
        return {first: to_json(report.to_dict())}
    if not report.pictures:
        raise InputError(f"{subject.case.path}: the model reads no image, so --kind {job.kind} has nothing to draw.")
    files: dict[str, Content] = {}
    for number, name in enumerate(report.pictures):
        stem = job.stem if not number else f"{job.stem}-{file_names([name])[0]}"
        files |= _scan_files(job.kind, stem, subject.only(name), CaseReport.of(report.in_image(name)))
    return files


def _scan_files(kind: str, stem: str, subject: Subject, report: CaseReport) -> Mapping[str, Content]:
    if report.picture is None or report.picture.geometry is None:
        raise InputError(f"{subject.case.path}: --kind {kind} is for scans. Use html or json for a photograph.")
    geometry = report.picture.geometry
    overlays = overlays_of(report, report.picture.shape)
    if kind == "nifti":
        files = overlay_files(overlays, geometry) | {"explanation.json": to_json(report.to_dict()).encode()}
        return {f"{stem}/{name}": content for name, content in files.items()}
    from pellucid.reading.dicom.sources import source_headers
    from pellucid.writing.dicom.files import dicom_files

    segmentation, structured = dicom_files(
        report, report.text, overlays, geometry, source_headers(subject.case.path, geometry)
    )
    return {f"{stem}.sr.dcm": structured, **({f"{stem}.seg.dcm": segmentation} if segmentation else {})}
