"""The decision and its evidence as a measurement report (TID 1500).

3D Slicer's QuantitativeReporting pairs the measurement groups with the segments by their order, and names its table's
columns after the first group's numbers. So there is one group for each segment and no other, and each starts with its
contribution. OHIF needs an image library, and one reference to the image beneath each number.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from pellucid.core.drawings import Drawing
from pellucid.core.explanation import Contribution, Explanation
from pellucid.core.geometry import Geometry, SourceImage
from pellucid.core.regridding import moved
from pellucid.core.version import __version__
from pellucid.core.wording import mark_in_words
from pellucid.writing.dicom.codes import RESEARCH, quantity, term, unit_code
from pellucid.writing.dicom.segmentation import new_series
from pellucid.writing.overlays import Overlay

_CONTAINS = hd.sr.RelationshipTypeValues.CONTAINS
_CONTRIBUTION = term("Contribution to the score")
_QUALITATIVE_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")

Reference = dict[str, Any]
"""The keyword by which a measurement names the place that it is inferred from."""


def report_of(
    explanation: Explanation,
    text: str,
    overlays: Sequence[Overlay],
    segmentation: hd.seg.Segmentation | None,
    geometry: Geometry,
    images: list[Dataset],
) -> Dataset:
    if segmentation is None:  # the template needs one group
        score = _number(term("Score"), explanation.score, "", _image_at(0, geometry, images[0]))
        groups = [
            hd.sr.MeasurementsAndQualitativeEvaluations(
                hd.sr.TrackingIdentifier(hd.UID(), "decision"), measurements=[score]
            )
        ]
    else:
        groups = [
            _group(number, overlay, explanation, segmentation, geometry, images[0])
            for number, overlay in enumerate(overlays, start=1)
        ]
    device = hd.sr.DeviceObserverIdentifyingAttributes(hd.UID(), name="Pellucid", model_name=f"Pellucid {__version__}")
    (content,) = hd.sr.MeasurementReport(
        hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(codes.DCM.Device, device)),
        codes.SCT.ImagingProcedure,
        groups,
        referenced_images=images,
    )
    drawn = {overlay.name for overlay in overlays}
    content.ContentSequence.append(_container(_QUALITATIVE_EVALUATIONS, _decision(explanation, text)))
    content.ContentSequence.append(_container(term("The rest of the score"), _rest_of_score(explanation, drawn)))
    evidence = images if segmentation is None else [*images, segmentation]
    return hd.sr.ComprehensiveSR(
        evidence, content, is_complete=True, is_final=False, is_verified=False, **new_series(9002, "report")
    )


def _group(
    number: int,
    overlay: Overlay,
    explanation: Explanation,
    segmentation: hd.seg.Segmentation,
    geometry: Geometry,
    image: Dataset,
) -> Any:
    """The region adds nothing to the score of itself. A tree may ask of one variable several times."""
    parts = [part for part in explanation.contributions if part.name == overlay.name]
    calipers = list(_calipers(overlay.drawing, geometry, image))
    if overlay.name.endswith("_axis"):  # it is drawn beside the other axis, which has a group of its own
        calipers = calipers[-1:] if overlay.name.endswith("short_axis") else calipers[:1]
    place = calipers[0][1] if calipers else _image_at(next(overlay.drawing.marks())[0], geometry, image)
    measurements = [_number(_CONTRIBUTION, sum(part.contribution for part in parts), "", place)]
    measurements += [found for part in parts[:1] for found in _value(part, place)]
    if len(calipers) > 1:  # the two axes of a mean diameter
        names = (codes.SCT.LongAxis, codes.SCT.ShortAxis)
        measurements += [
            _number(name, length, "mm", line) for name, (length, line) in zip(names, calipers, strict=False)
        ]
    description = segmentation.get_segment_description(number)
    series = hd.sr.SourceSeriesForSegmentation(image.SeriesInstanceUID)
    group = hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(description.tracking_uid, overlay.name),
        referenced_segment=hd.sr.ReferencedSegment(
            segmentation.SOPClassUID, segmentation.SOPInstanceUID, number, source_series=series
        ),
        finding_type=description.segmented_property_type,
    )
    # TID 1419 has no row for a number's place, so highdicom refuses one. The template is extensible.
    for template in (*measurements, *(found for part in parts[:1] for found in _mark(part))):
        group[0].ContentSequence.extend(template)
    return group


def _calipers(drawing: Drawing, geometry: Geometry, image: Dataset) -> Iterator[tuple[float, Reference]]:
    """Each one's length and line. One that cuts across the source images lies on none of them, and is left out."""
    assert geometry.file is not None
    for index, found in drawing.calipers.items():
        for ends in found:
            indices = np.column_stack([[index, index], ends[:, ::-1]])
            source = geometry.source_at(indices[0])
            if source is not None and source == geometry.source_at(indices[1]):
                # DICOM counts from the corner of the first pixel, and not from its centre.
                points = moved(geometry.file.from_volume, indices)[:, :0:-1] + 0.5
                on_image = hd.sr.SourceImageForRegion(image.SOPClassUID, source.uid, _frames(source))
                line = hd.sr.CoordinatesForMeasurement("POLYLINE", points, on_image)
                yield (
                    float(np.linalg.norm(np.subtract(*geometry.to_patient(indices)))),
                    {"referenced_coordinates": [line]},
                )


def _image_at(index: int, geometry: Geometry, image: Dataset) -> Reference:
    source = geometry.source_at((index, 0, 0)) or geometry.sources[0]
    return {"referenced_images": [hd.sr.SourceImageForMeasurement(image.SOPClassUID, source.uid, _frames(source))]}


def _frames(source: SourceImage) -> list[int] | None:
    return [source.frame] if source.frame else None


def _number(name: Code, value: float, unit: str, place: Reference, derivation: Code | None = None) -> hd.sr.Measurement:
    return hd.sr.Measurement(name, float(f"{value:.8g}"), unit_code(unit), derivation=derivation, **place)


def _value(part: Contribution, place: Reference) -> Iterator[hd.sr.Measurement]:
    item = part.evidence
    if isinstance(item.value, float):
        name, derivation = quantity(item.variable)
        yield _number(name, item.value, item.unit, place, derivation)


def _mark(part: Contribution) -> Iterator[hd.sr.QualitativeEvaluation]:
    item = part.evidence
    if item.concept or not isinstance(item.value, float):
        words = mark_in_words(item.concept.mark) if item.concept else str(item.value or "not known")
        yield hd.sr.QualitativeEvaluation(term(item.variable.title, item.name), term(words))


def _decision(explanation: Explanation, text: str) -> Iterator[Any]:
    favoured, rival = (explanation.rule.sides[at] for at in explanation.contrast)
    yield hd.sr.CodeContentItem(codes.DCM.Conclusion, term(explanation.headline), _CONTAINS)
    yield hd.sr.CodeContentItem(term("The score speaks for"), term(favoured), _CONTAINS)
    yield hd.sr.CodeContentItem(term("The score speaks against"), term(rival), _CONTAINS)
    yield hd.sr.CodeContentItem(term("Needs review"), term("yes" if explanation.review else "no"), _CONTAINS)
    yield hd.sr.TextContentItem(term("Intended use"), RESEARCH, _CONTAINS)
    yield hd.sr.TextContentItem(term("Model"), str(explanation.model), _CONTAINS)
    comment = " ".join([text, *explanation.review_reasons, *explanation.notes])
    yield hd.sr.TextContentItem(codes.DCM.Comment, comment, _CONTAINS)


def _rest_of_score(explanation: Explanation, drawn: set[str]) -> Iterator[Any]:
    """The sum, and the evidence that has no segment."""
    numbers = {"Score": explanation.score, "Baseline": explanation.baseline, "Threshold": explanation.threshold}
    numbers |= explanation.rule.figures(explanation.class_scores)
    for name, value in numbers.items():
        yield from () if value is None else _number(term(name), value, "", {})
    for part in explanation.contributions:
        if part.name not in drawn:
            found = [_number(_CONTRIBUTION, part.contribution, "", {}), *_value(part, {}), *_mark(part)]
            yield _container(term(part.evidence.variable.title, part.name), (item for each in found for item in each))


def _container(name: Code, items: Iterator[Any]) -> hd.sr.ContainerContentItem:
    container = hd.sr.ContainerContentItem(name, relationship_type=_CONTAINS)
    container.ContentSequence = hd.sr.ContentSequence(list(items))
    return container
