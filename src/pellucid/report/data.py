"""Explanations and results as plain data: JSON and CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pellucid.core.cases import ONLY_IMAGE, Failure
from pellucid.core.corrections import smallest_flip
from pellucid.core.decision import Rule
from pellucid.core.drawings import Drawing
from pellucid.core.explanation import Contribution, Explanation, Margin
from pellucid.core.places import Heatmap, Picture
from pellucid.core.tables import Cell, Table
from pellucid.core.variables import Kind
from pellucid.report.narrative import paper_shares, paragraph

# A number, perhaps with a range and a unit. It holds no operator, function or reference that could run.
_RANGE = r"[-+]?[0-9][0-9,.]*( to -?[0-9][0-9,.]*)?(%| HU| HU per mm)?"
_FIGURE = re.compile(rf"{_RANGE}( \({_RANGE}\))?")


def explanation_data(explanation: Explanation) -> dict[str, Any]:
    favoured, rival = (explanation.rule.sides[at] for at in explanation.contrast)
    shares = paper_shares(explanation)
    data = {
        "id": explanation.id,
        "outcome": explanation.rule.outcome,
        **_answer_data(explanation),
        "score": explanation.score,
        "score_for": favoured,
        "score_against": rival,
        "threshold": explanation.threshold,
        "baseline": explanation.baseline,
        "contributions": [
            _contribution_data(*pair, explanation.pictures)
            for pair in zip(explanation.contributions, shares, strict=True)
        ],
        "review": explanation.review,
        "review_reasons": list(explanation.review_reasons),
        "notes": list(explanation.notes),
        "text": paragraph(explanation),
        "model": str(explanation.model),
    }
    if explanation.rivals:
        data["why_not"] = {name: _margin_data(explanation.why_not(name)) for name in explanation.rivals}
    if any(item.concept for item in explanation.evidence):
        data["smallest_flip"] = smallest_flip(explanation)
    if own := explanation.uncorrected:
        data["uncorrected"] = {"prediction": own.prediction, "probability": own.probability, "score": own.score}
    return data


def _answer_data(explanation: Explanation) -> dict[str, Any]:
    if not (chances := explanation.probabilities):
        return explanation.answer
    return {"prediction": explanation.prediction, "probability": explanation.probability, "probabilities": chances}


def _margin_data(margin: Margin) -> dict[str, Any]:
    parts = [{"name": part.name, "contribution": part.contribution} for part in margin.contributions]
    return {"score": margin.score, "threshold": margin.threshold, "baseline": margin.baseline, "contributions": parts}


def _contribution_data(part: Contribution, share: float, pictures: Mapping[str, Picture]) -> dict[str, Any]:
    item = part.evidence
    picture = pictures.get((ONLY_IMAGE, *item.variable.images)[-1])
    data: dict[str, Any] = {"name": part.name, "kind": item.variable.source, "value": part.value}
    data["contribution"] = part.contribution
    words = {"meaning": item.meaning, "unit": item.unit, "region": item.variable.region, "condition": item.condition}
    data |= {key: text for key, text in words.items() if text}
    data |= {"images": list(item.variable.images)} if item.variable.images else {}
    data["usual"] = {name: list(ends) for name, ends in item.usual.items()}
    if item.concept:
        data |= {"corrected": item.concept.corrected, "reliability": item.variable.reliability, "percentage": share}
        if item.variable.kind is Kind.GRADE:
            data["scale"] = list(item.variable.ends)
        else:
            data["probability"] = item.concept.probability
            data["call"] = item.call
            data |= {"present": item.concept.present} if item.is_yes_no else {"levels": list(item.variable.levels)}
    if isinstance(item.place, Heatmap):
        data["map"] = {"box": list(item.place.box), "values": item.place.values.astype(float).round(3).tolist()}
    if isinstance(item.place, Drawing):
        data["slices"] = [
            {
                "slice": int(at) + 1,
                **_image_number(picture, int(at)),
                "contribution": float(item.place.slice_shares[at] * part.contribution),
            }
            for at in np.flatnonzero(item.place.slice_shares)
        ]
        if calipers := [
            _caliper_data(at, ends, picture) for at, found in item.place.calipers.items() for ends in found
        ]:
            data["calipers"] = calipers
    return data


def _image_number(picture: Picture | None, index: int) -> dict[str, int]:
    source = picture.geometry.source_of(index) if picture and picture.geometry else None
    return {} if source is None or source.instance_number is None else {"image_number": source.instance_number}


def _caliper_data(index: int, ends: np.ndarray, picture: Picture | None) -> dict[str, Any]:
    placed = picture.to_patient(index, ends) if picture else None
    return {"slice": int(index) + 1, "ends": ends.tolist(), "patient": None if placed is None else placed.tolist()}


def to_json(data: Any) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def prediction_table(
    results: Sequence[Explanation | Failure], rule: Rule, labels: Sequence[Mapping[str, Cell]] = ()
) -> Table:
    blank = dict.fromkeys(rule.answer(np.zeros(len(rule.sides))))
    records: list[dict[str, Cell]] = []
    for result, label in zip(results, labels or [{}] * len(results), strict=True):
        if isinstance(result, Failure):
            records.append({"id": result.id, **blank, "review": True, "note": result.reason, **label})
        else:
            note = " ".join((*result.review_reasons, *result.notes))
            records.append({"id": result.id, **result.answer, "review": result.review, "note": note, **label})
    return Table.of("Predictions", records)


def _line(cells: Iterable[Cell]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(_inert, cells))
    return text.getvalue()


def to_csv(table: Table) -> str:
    return "".join(map(_line, (table.columns, *table.rows)))


def number_lines(ids: Sequence[str], columns: Sequence[str], values: np.ndarray, notes: Sequence[str]) -> Iterator[str]:
    """A wide table as CSV, a line at a time. NaN is left blank."""
    yield _line(("id", *columns, "note"))
    numbers = "%.10g," * len(columns)
    for name, row, note in zip(ids, values, notes, strict=True):
        middle = (numbers % tuple(row.tolist())).replace("nan", "")
        yield _line((name, "")).rstrip() + middle + _line(("", note))[1:]


def _inert(cell: Cell) -> Cell:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, bool):
        return str(cell).lower()
    is_formula = isinstance(cell, str) and len(cell) > 1 and cell.lstrip()[:1] in tuple("=+-@")
    return f"'{cell}" if is_formula and not _FIGURE.fullmatch(str(cell)) else cell
