"""An explanation as a DICOM segmentation and a structured report (TID 1500), in its scan's own study.

Both carry the patient's identity, as DICOM requires.
"""

import hashlib
import io
import warnings
from collections.abc import Sequence
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from pellucid.core.explanation import Contribution, Explanation
from pellucid.core.geometry import Geometry
from pellucid.core.version import __version__
from pellucid.core.wording import mark_in_words
from pellucid.writing.overlays import Overlay

RESEARCH = "Research result, not for clinical use"
_SCHEME = "99PELLUCID"
_LONGEST_TEXT = 64
_UNITS = {"mm": "mm", "mm²": "mm2", "mm³": "mm3", "mL": "mL", "%": "%", "HU": "[hnsf'U]", "HU per mm": "[hnsf'U]/mm"}
# An anonymiser may have dropped these, which must be present and may be empty.
_MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime", "ReferringPhysicianName"),
)


def dicom_files(
    explanation: Explanation, text: str, overlays: Sequence[Overlay], geometry: Geometry, headers: Sequence[Dataset]
) -> tuple[bytes | None, bytes]:
    """The segmentation, where anything is drawn, and the report. `headers` has one for each of the file's slices."""
    images = list({id(header): header for header in headers}.values())
    for image in images:
        for keyword in _MAY_BE_EMPTY:
            image.setdefault(keyword, "")
    with warnings.catch_warnings(action="ignore"):  # of the source's own quirks, such as a name in one part
        segmentation = _segmentation(overlays, geometry, images) if overlays else None
        segments = {overlay.name: number for number, overlay in enumerate(overlays, start=1)}
        report = _report(explanation, text, segments, segmentation, images)
        return None if segmentation is None else _saved(segmentation), _saved(report)


def _saved(dataset: Dataset) -> bytes:
    dataset.SpecificCharacterSet, dataset.ContentQualification = "ISO_IR 192", "RESEARCH"
    dataset.save_as(buffer := io.BytesIO())
    return buffer.getvalue()


def _short(text: str) -> str:
    plain = " ".join(text.replace("\\", "/").split())
    return plain if len(plain) <= _LONGEST_TEXT else plain[: _LONGEST_TEXT - 3] + "..."


def _code(meaning: str, name: str = "") -> Code:
    return Code(hashlib.sha256((name or meaning).encode()).hexdigest()[:16].upper(), _SCHEME, _short(meaning))


def _series(number: int, what: str) -> dict[str, Any]:
    return {
        "series_instance_uid": hd.UID(),
        "sop_instance_uid": hd.UID(),
        "series_number": number,
        "instance_number": 1,
        "series_description": f"Pellucid {what}: {RESEARCH.lower()}",
        "manufacturer": "Pellucid",
    }


def _segmentation(overlays: Sequence[Overlay], geometry: Geometry, images: list[Dataset]) -> hd.seg.Segmentation:
    assert geometry.file is not None
    frames = [source.frame - 1 for source in geometry.sources if source.frame] if len(images) == 1 else []
    depth = int(images[0].NumberOfFrames) if frames else geometry.file.shape[0]
    voxels = np.zeros((len(overlays), depth, *geometry.file.shape[1:]), np.uint8)
    for own, overlay in zip(voxels, overlays, strict=True):
        own[frames or slice(None)] = geometry.to_file_grid(overlay.voxels().view(np.uint8))[0]
    algorithm = hd.AlgorithmIdentificationSequence("Pellucid", codes.DCM.ArtificialIntelligence, __version__)
    descriptions = [
        hd.seg.SegmentDescription(
            number,
            _short(overlay.title),
            codes.SCT.SpatialAndRelationalConcept,
            _code(overlay.title, overlay.name),
            hd.seg.SegmentAlgorithmTypeValues.AUTOMATIC,
            algorithm,
            display_color=hd.color.CIELabColor.from_rgb(*overlay.colour),
        )
        for number, overlay in enumerate(overlays, start=1)
    ]
    return hd.seg.Segmentation(
        images,
        np.moveaxis(voxels, 0, -1),
        hd.seg.SegmentationTypeValues.BINARY,
        descriptions,
        manufacturer_model_name="Pellucid",
        software_versions=__version__,
        device_serial_number="none",
        content_label="RESEARCH",
        content_description=RESEARCH,
        **_series(9001, "evidence"),
    )


def _number(name: Code, value: float, unit: str = "") -> hd.sr.Measurement:
    unit_code = (
        Code(_UNITS.get(unit) or f"{{{unit.encode('ascii', 'ignore').decode()}}}", "UCUM", unit)
        if unit
        else codes.UCUM.NoUnits
    )
    return hd.sr.Measurement(name, float(f"{value:.8g}"), unit_code)


def _said(question: str, answer: str) -> hd.sr.QualitativeEvaluation:
    return hd.sr.QualitativeEvaluation(_code(question), _code(answer))


def _evidence(part: Contribution) -> dict[str, Any]:
    item = part.evidence
    measurements, evaluations = [_number(_code("Contribution to the score"), part.contribution)], []
    if isinstance(item.value, float):
        measurements.insert(0, _number(_code(item.variable.title, item.name), item.value, item.unit))
    if item.concept or not isinstance(item.value, float):
        words = mark_in_words(item.concept.mark) if item.concept else str(item.value or "not known")
        evaluations.append(_said(item.variable.title, words))
    return {
        "tracking_identifier": hd.sr.TrackingIdentifier(hd.UID(), item.name),
        "measurements": measurements,
        "qualitative_evaluations": evaluations,
    }


def _report(
    explanation: Explanation, text: str, segments: dict[str, int], segmentation: Dataset | None, images: list[Dataset]
) -> Dataset:
    favoured, rival = (explanation.rule.classes[at] for at in explanation.contrast)
    numbers = {"Score": explanation.score, "Baseline": explanation.baseline, "Threshold": explanation.threshold}
    numbers |= {f"Probability of {name}": chance for name, chance in explanation.probabilities.items()}
    words = {
        "Decision": explanation.prediction,
        "The score speaks for": favoured,
        "The score speaks against": rival,
        "Needs review": "yes" if explanation.review else "no",
        "Intended use": RESEARCH,
        "Model": str(explanation.model),
    }
    decision = hd.sr.MeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(hd.UID(), "decision"),
        measurements=[_number(_code(name), value) for name, value in numbers.items()],
        qualitative_evaluations=[_said(*pair) for pair in words.items()],
    )
    comment = " ".join([text, *explanation.review_reasons, *explanation.notes])
    decision[0].ContentSequence.append(
        hd.sr.TextContentItem(codes.DCM.Comment, comment, hd.sr.RelationshipTypeValues.CONTAINS)
    )
    groups: list[Any] = [decision]
    for part in explanation.contributions:
        if segmentation is not None and part.name in segments:
            segment = hd.sr.ReferencedSegment(
                segmentation.SOPClassUID,
                segmentation.SOPInstanceUID,
                segments[part.name],
                source_series=hd.sr.SourceSeriesForSegmentation(images[0].SeriesInstanceUID),
            )
            groups.append(
                hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(referenced_segment=segment, **_evidence(part))
            )
        else:
            groups.append(hd.sr.MeasurementsAndQualitativeEvaluations(**_evidence(part)))
    device = hd.sr.DeviceObserverIdentifyingAttributes(hd.UID(), name="Pellucid", model_name=f"Pellucid {__version__}")
    content = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(codes.DCM.Device, device)),
        codes.SCT.ImagingProcedure,
        groups,
    )
    evidence = images if segmentation is None else [*images, segmentation]
    return hd.sr.ComprehensiveSR(
        evidence, content[0], is_complete=True, is_final=False, is_verified=False, **_series(9002, "report")
    )
