"""The case report."""

from dataclasses import asdict
from typing import Any

from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.places import Heatmap, Outlines, Picture
from pellucid.report import overlays
from pellucid.report.narrative import paper_shares, paragraph
from pellucid.report.pages import render

_MOST_ROWS = 20


def case_page(explanation: Explanation) -> str:
    parts = explanation.contributions
    is_path = any(item.condition for item in explanation.evidence)
    has_concepts = any(item.concept for item in explanation.evidence)
    order = sorted(range(len(parts)), key=lambda at: 0 if is_path else -abs(parts[at].contribution))
    shown = order if has_concepts else order[:_MOST_ROWS]
    images = _Images()
    data = {
        "classes": explanation.rule.classes,
        "threshold": explanation.rule.threshold,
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
        further=order[len(shown) :],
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
            at: images.number(overlays.outline_address(polygons, picture, overlays.REGION_COLOUR))
            for at, polygons in picture.region.items()
        },
    }


def _evidence_data(item: Evidence, picture: Picture | None, images: _Images) -> dict[str, Any]:
    data: dict[str, Any] = {"name": item.meaning or item.name, "effects": item.effects, "layers": {}, "shares": None}
    data["concept"] = item.concept and asdict(item.concept)
    if picture and isinstance(item.place, Heatmap):
        data["layers"] = {0: images.number(overlays.map_address(item.place, picture))}
    if picture and isinstance(item.place, Outlines):
        data["shares"] = item.place.slice_shares.round(5).tolist()
        data["layers"] = {
            at: images.number(overlays.outline_address(polygons, picture, overlays.EVIDENCE_COLOUR))
            for at, polygons in item.place.contours.items()
            if len(polygons)
        }
    return data
