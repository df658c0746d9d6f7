"""Each case of a cohort as files: a page, JSON, label maps, or DICOM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pellucid.core.cases import Case, Failure
from pellucid.core.errors import FailureKind, InputError, failing_as
from pellucid.core.explanation import Explanation
from pellucid.evidence.subject import Subject
from pellucid.model.classifier import Classifier
from pellucid.report.case_page import Listing, case_page
from pellucid.report.data import to_json
from pellucid.runtime.runner import Runner
from pellucid.workflows.case_report import CaseReport
from pellucid.workflows.similar import Archive
from pellucid.writing.nifti import overlay_files
from pellucid.writing.overlays import overlays_of
from pellucid.writing.ownership import Content, Outputs

FIRST_FILE = {"html": "{}.html", "json": "{}.json", "nifti": "{}/labels.txt", "dicom": "{}.sr.dcm"}


@dataclass(frozen=True, eq=False)
class Order:
    """One case to explain."""

    classifier: Classifier
    case: Case
    stem: str  # of its files, within the output folder
    listing: Listing | None = None
    kind: str = "html"


def stem_of(name: str, kind: str) -> str:
    """The case of a label map or a SEG, which a new explanation of it may no longer have. Nothing for another file."""
    if kind == "dicom" and name.endswith(".seg.dcm"):
        return name.removesuffix(".seg.dcm")
    return name.rpartition("/")[0] if kind == "nifti" else ""


def write_case_files(
    orders: Sequence[Order], outputs: Outputs, runner: Runner, archive: Archive | None = None
) -> list[Explanation | Failure]:
    """The explanations come back without their pictures."""
    outcomes = []
    for outcome, files in runner.map(partial(_rendered, runner.alone(), archive), orders, "Writing case reports"):
        for name, content in files.items():
            outputs.write(name, content)
        outcomes.append(outcome)
    return outcomes


def _rendered(
    runner: Runner, archive: Archive | None, order: Order
) -> tuple[Explanation | Failure, Mapping[str, Content]]:
    case = order.classifier.with_own_rois(order.case)
    subject = Subject(case, runner.jobs, runner.device, every_slice=order.kind in ("nifti", "dicom"))
    try:
        explanation = order.classifier.explain(subject, runner)
        report = CaseReport.of(explanation, similar=archive.nearest(case, explanation) if archive else None)
        files = _files(order, subject, report)
    except InputError as error:
        return Failure.of(case, error), {}
    return replace(report, picture=None, evidence=tuple(replace(item, place=None) for item in report.evidence)), files


@failing_as(FailureKind.EXPORT)
def _files(order: Order, subject: Subject, report: CaseReport) -> Mapping[str, Content]:
    first = FIRST_FILE[order.kind].format(order.stem)
    if order.kind == "html":
        return {first: case_page(report, order.listing, report.similar)}
    if order.kind == "json":
        return {first: to_json(report.to_dict())}
    if report.picture is None or report.picture.geometry is None:
        raise InputError(f"{subject.case.path}: --kind {order.kind} is for scans. Use html or json for a photograph.")
    volume = subject.volume
    overlays = overlays_of(report, volume.voxels.shape)
    if order.kind == "nifti":
        files = overlay_files(overlays, volume.geometry) | {"explanation.json": to_json(report.to_dict()).encode()}
        return {f"{order.stem}/{name}": content for name, content in files.items()}
    from pellucid.reading.dicom.sources import source_headers
    from pellucid.writing.dicom.files import dicom_files

    segmentation, structured = dicom_files(
        report, report.text, overlays, volume.geometry, source_headers(subject.case.path, volume.geometry)
    )
    return {first: structured, **({f"{order.stem}.seg.dcm": segmentation} if segmentation else {})}
