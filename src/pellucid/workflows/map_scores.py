"""Scoring a model's maps against the outlines that a sheet gives."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.classes import find_concept
from pellucid.core.places import Heatmap
from pellucid.core.results import FEWEST_TO_TELL, Evaluation, Finding, too_few
from pellucid.core.tables import Table
from pellucid.model.classifier import Classifier
from pellucid.reading.subject import Subject, knows_outline
from pellucid.runtime.runner import Runner
from pellucid.validation.map_scores import MapScore, map_score, map_table


def with_map_scores(evaluation: Evaluation, classifiers: Sequence[Classifier], runner: Runner) -> Evaluation:
    table = _scored(evaluation.cases, classifiers, runner)
    return evaluation if table is None else replace(evaluation, tables=(*evaluation.tables, table))


def map_findings(cases: Sequence[Case], classifiers: Sequence[Classifier], runner: Runner) -> tuple[Finding, ...]:
    if (table := _scored(cases, classifiers, runner)) is None:
        return ()
    name = "outlines"
    title = "Do the maps lie on the outlines?"
    rows = {str(row[0]): np.array(row[1:], float) for row in table.rows}
    figures = {f"{concept}: pixel AUC": None if np.isnan(row[1]) else row[1] for concept, row in rows.items()}
    if not (told := {concept: row for concept, row in rows.items() if row[0] >= FEWEST_TO_TELL}):
        return (too_few(name, title, int(max(row[0] for row in rows.values())), figures, table),)
    # Distance from the border tells as much read inwards as outwards.
    weak = [concept for concept, row in told.items() if row[1] <= max(row[2], row[3], 1 - row[3])]
    meaning = f"Of {len(told)} concepts with enough outlines, " + (
        f"these maps do no better than darkness or distance from the border: {', '.join(weak)}."
        if weak
        else "every map does better than darkness and than distance from the border."
    )
    return (Finding(name, title, meaning, bool(weak), figures, table),)


def _scored(cases: Sequence[Case], classifiers: Sequence[Classifier], runner: Runner) -> Table | None:
    if len(classifiers[0].images) > 1:
        return None
    outlined = list(dict.fromkeys(name for case in cases for name in case.image.outlines))
    concepts = [variable.name for variable in classifiers[0].explainer.listed if variable.rated]
    if not (names := [name for name in concepts if find_concept(name, outlined)]):
        return None
    found = list(
        runner.map(partial(_scores, names, runner.alone()), list(zip(cases, classifiers, strict=True)), "Scoring maps")
    )
    by_concept = {name: [scores[name] for scores in found if name in scores] for name in names}
    return map_table(known) if (known := {name: own for name, own in by_concept.items() if own}) else None


def _scores(names: Sequence[str], runner: Runner, pair: tuple[Case, Classifier]) -> dict[str, MapScore]:
    subject = Subject(pair[0], device=runner.device)
    scores = {}
    explanation = pair[1].explain(subject, runner)
    if explanation.picture is None or explanation.picture.geometry is not None:
        return {}
    pixels = explanation.picture.frames[0]
    lesion = subject.photo_mask
    if lesion is None:
        outlines = [points.astype(np.int32) for points in explanation.picture.region[0][:1]]
        lesion = cv2.fillPoly(np.full(pixels.shape[:2], not outlines, np.uint8), outlines, (1,))
    for item in explanation.evidence:
        if item.name in names and isinstance(item.place, Heatmap) and knows_outline(subject.case, item.name):
            scores[item.name] = map_score(item.place, pixels, lesion, subject.outline(item.name))
    return scores
