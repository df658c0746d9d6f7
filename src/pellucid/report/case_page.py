"""The case report."""

from typing import Any

from pellucid.core.drawings import Drawing
from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.places import Heatmap, Picture
from pellucid.core.wording import mark_in_words
from pellucid.report import overlays
from pellucid.report.narrative import paper_shares, paragraph, usual_in_words, value_in_words
from pellucid.report.pages import render

_MOST_ROWS = 20


def case_page(explanation: Explanation) -> str:
    parts = explanation.contributions
    is_path = any(item.condition for item in explanation.evidence)
    has_concepts = any(item.concept for item in explanation.evidence)
    order = sorted(range(len(parts)), key=lambda at: 0 if is_path else -abs(parts[at].contribution))
    shown = [at for place, at in enumerate(order) if place < _MOST_ROWS or parts[at].evidence.variable.always_listed]
    images = _Images()
    data = {
        "classes": explanation.rule.classes,
        "threshold": explanation.rule.threshold,
        "logPriors": explanation.rule.log_priors,
        "reviewMargin": explanation.rule.review_margin,
        "baselines": explanation.class_baselines,
        "evidence": [
            _evidence_data(item, explanation.picture if at in shown else None, images)
            for at, item in enumerate(explanation.evidence)
        ],
        "picture": explanation.picture and _picture_data(explanation.picture, images),
        "images": list(images),
    }
    return render(
        "case.html",
        title=f"Case {explanation.id}",
        case=explanation,
        parts=parts,
        shown=shown,
        further=[at for at in order if at not in shown],
        own=explanation.uncorrected or explanation,
        value_in_words=value_in_words,
        usual_in_words=usual_in_words,
        mark_in_words=mark_in_words,
        shares=paper_shares(explanation),
        is_path=is_path,
        has_concepts=has_concepts,
        paragraph=paragraph(explanation),
        data=data,
    )


class _Images(dict[str, int]):
    """Each image once, by number: features of one filter share their contours."""

    def number(self, address: str) -> int:
        return self.setdefault(address, len(self))


def _picture_data(picture: Picture, images: _Images) -> dict[str, Any]:
    return {
        "size": overlays.display_size(picture),
        "depth": picture.depth,
        "frames": {at: images.number(overlays.frame_address(frame)) for at, frame in picture.frames.items()},
        "region": {
            at: images.number(overlays.marks_address(picture, overlays.REGION_COLOUR, polygons))
            for at, polygons in picture.region.items()
        },
    }


def _evidence_data(item: Evidence, picture: Picture | None, images: _Images) -> dict[str, Any]:
    data: dict[str, Any] = {"name": item.variable.title, "effects": item.effects, "layers": {}, "shares": None}
    choices = item.concept.choices if item.concept else ()
    data["choices"] = [{"words": mark_in_words(choice.mark), "effects": choice.effects} for choice in choices]
    data["absent"] = item.concept is not None and item.concept.mark is False
    data["caption"] = "It has no place in the image." if item.place is None else ""
    if picture and isinstance(item.place, Heatmap):
        data["layers"] = {0: images.number(overlays.map_address(item.place, picture))}
        data["caption"] = "The stronger the cyan, the more of this concept the model finds there."
    if picture and isinstance(drawing := item.place, Drawing):
        data["shares"], data["caption"] = drawing.slice_shares.round(5).tolist(), drawing.caption
        for at in {index for index, _ in drawing.marks()} & picture.frames.keys():
            marks = (kind.get(at, ()) for kind in (drawing.contours, drawing.lines, drawing.calipers))
            data["layers"][int(at)] = images.number(overlays.marks_address(picture, overlays.EVIDENCE_COLOUR, *marks))
    return data
