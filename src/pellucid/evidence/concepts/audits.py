"""What the decision gains from beyond the concepts, and what it gains from correcting them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import encoded, true_marks
from pellucid.core.corrections import corrected
from pellucid.core.decision import DecisionRule
from pellucid.core.errors import InputError
from pellucid.core.explanation import Evidence, Explanation
from pellucid.core.results import FEWEST_TO_TELL, Finding, too_few
from pellucid.core.tables import Table
from pellucid.core.variables import Kind, Mark
from pellucid.evidence.source import Audit, AuditInput
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features
from pellucid.validation.folds import grouped_folds
from pellucid.validation.metrics import Predictions, auc_gain, cell, measure

_LEAK = "Does anything leak past the concepts?"
_CORRECTIONS = "Do corrections help?"
_NOTABLE_AUC_GAIN = 0.05
_SHOWN = ("auc", "accuracy", "balanced_accuracy")

Marks = dict[str, Mark]


def concept_audit(extractor: Extractor, appearance: Callable[[Features], np.ndarray]) -> Audit:
    return Audit("concepts", partial(_findings, extractor, appearance), measures_accuracy=True)


def _findings(
    extractor: Extractor, appearance: Callable[[Features], np.ndarray], audited: AuditInput
) -> Iterator[Finding]:
    if not isinstance(audited.explanations[0].rule, DecisionRule):
        for name, title in (("leak", _LEAK), ("corrections", _CORRECTIONS)):
            yield Finding(name, title, "This is tested only in a model of classes.", None)
        return
    vectors = np.stack([appearance(seen) for seen in extract_all(extractor, audited.cohort.cases, audited.runner)])
    truths = _true_marks(audited.cohort, audited.explanations)
    yield leak(audited.cohort, audited.explanations, truths, vectors, audited.seed)
    yield corrections(audited.cohort, audited.explanations, truths)


def _correctable(explanation: Explanation) -> list[Evidence]:
    return [item for item in explanation.evidence if item.concept and item.concept.choices]


def _seen_marks(explanation: Explanation) -> Marks:
    """Each concept as the model calls it, with no doubt left in."""
    marks = {item.name: item.concept.mark for item in _correctable(explanation) if item.concept}
    return {name: float(round(mark)) if isinstance(mark, float) else mark for name, mark in marks.items()}


def _true_marks(cohort: Cohort, explanations: Sequence[Explanation]) -> list[Marks]:
    """For each case the known concepts, those that the model is least sure of first."""
    known = {item.name: true_marks(item.variable, cohort) for item in _correctable(explanations[0])}

    def sureness(item: Evidence) -> float:
        return abs(((item.concept and item.concept.probability) or 0.5) - 0.5)

    def on_scale(item: Evidence, mark: Mark) -> Mark:
        return float(np.clip(mark, *item.variable.ends)) if item.variable.kind is Kind.GRADE else mark

    return [
        {
            item.name: on_scale(item, mark)
            for item in sorted(_correctable(said), key=sureness)
            if (mark := known[item.name][row]) is not None
        }
        for row, said in enumerate(explanations)
    ]


def _fewest(cohort: Cohort, truths: Sequence[Marks]) -> tuple[int, bool]:
    """The cases with concept labels, and whether they are too few for a verdict."""
    targets = cohort.targets[[bool(marks) for marks in truths]]
    return len(targets), len(targets) < FEWEST_TO_TELL or int(np.unique_counts(targets).counts.min()) < 3


def leak(
    cohort: Cohort, explanations: Sequence[Explanation], truths: Sequence[Marks], vectors: np.ndarray, seed: int
) -> Finding:
    title = _LEAK
    pairs = list(zip(explanations, truths, strict=True))
    readings = {
        "soft": explanations,
        "yes/no": [corrected(said, _seen_marks(said), wholly=True) for said in explanations],
    }
    labelled = any(truths)
    if labelled:
        readings["true"] = [corrected(said, _seen_marks(said) | truth, wholly=True) for said, truth in pairs]
    predictions = {f"{name} concepts": Predictions.of(read, cohort.targets) for name, read in readings.items()}
    if labelled:
        predictions |= _probes(cohort, explanations, vectors, seed)
    scores = {name: measure(found) for name, found in predictions.items()}
    rows = tuple((name.capitalize(), *(cell(score[metric]) for metric in _SHOWN)) for name, score in scores.items())
    table = Table(title, ("Deciding from", "AUC", "Accuracy", "Balanced accuracy"), rows)
    figures = {f"{name}: {metric}": cell(score[metric]) for name, score in scores.items() for metric in _SHOWN}
    if np.isnan(scores["soft concepts"]["auc"]) or not labelled:
        return Finding(
            "leak",
            title,
            "A leak can be told only from cases of two classes with concept labels, under a linear head.",
            None,
            figures,
            table,
        )
    count, few = _fewest(cohort, truths)
    if few:
        return too_few("leak", title, count, figures, table)

    def beats(one: str, other: str) -> bool:
        found = auc_gain(predictions[one], predictions[other], cohort.groups)
        return (found.value or 0) >= _NOTABLE_AUC_GAIN and (found.low or 0) > 0

    soft, hard, true = (scores[f"{name} concepts"]["auc"] for name in readings)
    facts = (
        f"In {len(cohort)} cases, of which {count} have concept labels, the AUC is {soft:.2f} from soft "
        f"concepts, {hard:.2f} from yes/no ones and {true:.2f} from the true ones."
    )
    used = beats("soft concepts", "true concepts")
    present = "probe on the image" in predictions and beats("probe on the image", "probe on true concepts")
    if used:
        verdict = (
            "The model beats the true concepts, so something else leaks through its concepts, "
            "and the explanations leave it out."
        )
    elif present:
        verdict = (
            "The images predict the label better than the true concepts can, so the label follows a cue "
            "outside the concepts: look for a missing concept or an artefact."
        )
    else:
        verdict = "Neither the model nor a probe on the image clearly beats the true concepts, so no leak shows."
    return Finding("leak", title, f"{facts} {verdict}", used or present, figures, table)


def _probes(
    cohort: Cohort, explanations: Sequence[Explanation], vectors: np.ndarray, seed: int
) -> dict[str, Predictions]:
    """Logistic regressions, cross-validated on the audited cases."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    try:
        folds = grouped_folds(cohort, 5, seed)
    except InputError:
        return {}
    concepts = encoded([item.variable for item in _correctable(explanations[0])], cohort)
    # What the model shows beside its concepts, such as a size, is no leak.
    others = [[item.effects[-1] for item in said.evidence if not item.concept] for said in explanations]
    shown = np.hstack([np.nan_to_num(concepts, nan=0.5), others])
    probes = {}
    for name, inputs in (("true concepts", shown), ("the image", vectors)):
        model = make_pipeline(StandardScaler(), LogisticRegression(alpha=max(1.0, inputs.shape[1] / 20), max_iter=1000))
        probabilities = cross_val_predict(model, inputs.astype(float), cohort.targets, cv=folds, method="predict_proba")
        probes[f"probe on {name}"] = Predictions(
            cohort.targets, probabilities.argmax(axis=1), np.log(probabilities + 1e-300)
        )
    return probes


def corrections(cohort: Cohort, explanations: Sequence[Explanation], truths: Sequence[Marks]) -> Finding:
    title = _CORRECTIONS
    orders = [list(marks.items()) for marks in truths]
    if not any(orders):
        return Finding("corrections", title, "This needs concept labels to correct with, and a linear head.", None)
    scores = [
        measure(
            Predictions.of(
                [corrected(said, dict(order[:count])) for said, order in zip(explanations, orders, strict=True)],
                cohort.targets,
            )
        )
        for count in range(max(map(len, orders)) + 1)
    ]
    accuracy = [float(score["accuracy"]) for score in scores]
    # The threshold balances the classes, so plain accuracy can fall while decisions get no worse.
    balanced = np.nan_to_num([score["balanced_accuracy"] for score in scores]).tolist()
    harmful = (balanced[-1] - balanced[0] if balanced[0] else accuracy[-1] - accuracy[0]) < -0.02
    verdict = (
        "so the model leans on how strongly concepts show, and a correction can mislead it"
        if harmful
        else "so corrections do no harm once both kinds of error count alike"
    )
    meaning = (
        f"In {len(cohort)} cases, correcting the concepts of the {sum(map(bool, orders))} that have labels, least sure "
        f"first, takes accuracy from {accuracy[0]:.0%} to {accuracy[-1]:.0%}"
        + (f" and balanced accuracy from {balanced[0]:.0%} to {balanced[-1]:.0%}" if balanced[0] else "")
        + f", {verdict}."
    )
    rows = tuple((count, *(cell(score[metric]) for metric in _SHOWN)) for count, score in enumerate(scores))
    table = Table(title, ("Concepts corrected", "AUC", "Accuracy", "Balanced accuracy"), rows)
    count, few = _fewest(cohort, truths)
    if few:
        return too_few("corrections", title, count, {"accuracy": accuracy}, table)
    return Finding("corrections", title, meaning, harmful, {"accuracy": accuracy}, table)
