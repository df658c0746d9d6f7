"""What the decision gains from beyond the concepts, and what it gains from correcting them."""

from collections.abc import Sequence

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.corrections import corrected
from pellucid.core.errors import InputError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Finding
from pellucid.core.tables import Table
from pellucid.evaluation.metrics import Outcomes, measure, with_intervals
from pellucid.evaluation.splits import grouped_folds
from pellucid.evaluation.summary import cell

_NOTABLE_AUC_GAIN = 0.05
_SHOWN = ("auc", "accuracy", "balanced_accuracy")


def _seen_marks(explanation: Explanation) -> dict[str, bool]:
    return {item.name: item.concept.present for item in explanation.evidence if item.concept}


def _true_marks(explanation: Explanation, case: Case) -> dict[str, bool]:
    """The known concepts, those that the model is least sure of first."""
    doubt = {item.name: abs(item.concept.probability - 0.5) for item in explanation.evidence if item.concept}
    return {name: bool(case.concepts[name]) for name in sorted(doubt, key=doubt.__getitem__) if name in case.concepts}


def leak(cohort: Cohort, explanations: Sequence[Explanation], vectors: np.ndarray, seed: int) -> Finding:
    """`vectors` are the backbone's pooled features, which show a cue even where the model has not used it."""
    title, pairs = "Does anything leak past the concepts?", list(zip(explanations, cohort.cases, strict=True))
    readings = {"soft": explanations, "yes/no": [corrected(said, _seen_marks(said)) for said in explanations]}
    labelled = any(_true_marks(said, case) for said, case in pairs)
    if labelled:
        readings["true"] = [corrected(said, _seen_marks(said) | _true_marks(said, case)) for said, case in pairs]
    outcomes = {f"{name} concepts": Outcomes.of(read, cohort.targets) for name, read in readings.items()}
    if labelled:
        outcomes |= _probes(cohort, vectors, seed)
    scores = {name: measure(found) for name, found in outcomes.items()}
    rows = tuple((name.capitalize(), *(cell(score[metric]) for metric in _SHOWN)) for name, score in scores.items())
    table = Table(title, ("Deciding from", "AUC", "Accuracy", "Balanced accuracy"), rows)
    figures = {f"{name}: {metric}": _known(score[metric]) for name, score in scores.items() for metric in _SHOWN}
    if np.isnan(scores["soft concepts"]["auc"]) or not labelled:
        return Finding(
            "leak",
            title,
            "A leak can be told only from cases of two classes with concept labels.",
            None,
            figures,
            table,
        )

    def beats(one: str, other: str) -> bool:
        def gain(rows: np.ndarray) -> dict[str, float]:
            return {"gain": measure(outcomes[one].take(rows))["auc"] - measure(outcomes[other].take(rows))["auc"]}

        found = with_intervals(gain, cohort.groups, seed)["gain"]
        return (found.value or 0) >= _NOTABLE_AUC_GAIN and (found.low or 0) > 0

    soft, hard, true = (scores[f"{name} concepts"]["auc"] for name in readings)
    facts = f"The AUC is {soft:.2f} from soft concepts, {hard:.2f} from yes/no ones and {true:.2f} from the true ones."
    used = beats("soft concepts", "true concepts")
    present = "probe on the image" in outcomes and beats("probe on the image", "probe on true concepts")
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


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _probes(cohort: Cohort, vectors: np.ndarray, seed: int) -> dict[str, Outcomes]:
    """Logistic regressions, cross-validated on the audited cases."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    try:
        folds = grouped_folds(cohort, 5, seed)
    except InputError:
        return {}
    probes = {}
    for name, inputs in (("true concepts", np.nan_to_num(cohort.concept_targets, nan=0.5)), ("the image", vectors)):
        model = make_pipeline(StandardScaler(), LogisticRegression(C=min(1.0, 20 / inputs.shape[1]), max_iter=1000))
        probabilities = cross_val_predict(model, inputs.astype(float), cohort.targets, cv=folds, method="predict_proba")
        probes[f"probe on {name}"] = Outcomes(
            cohort.targets, probabilities.argmax(axis=1), np.log(probabilities + 1e-300)
        )
    return probes


def corrections(cohort: Cohort, explanations: Sequence[Explanation]) -> Finding:
    title = "Do corrections help?"
    orders = [list(_true_marks(said, case).items()) for said, case in zip(explanations, cohort.cases, strict=True)]
    if not any(orders):
        return Finding("corrections", title, "The data has no concept labels to correct with.", None)
    scores = [
        measure(
            Outcomes.of(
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
        f"Correcting the concepts, least sure first, takes accuracy from {accuracy[0]:.0%} "
        f"to {accuracy[-1]:.0%}"
        + (f" and balanced accuracy from {balanced[0]:.0%} to {balanced[-1]:.0%}" if balanced[0] else "")
        + f", {verdict}."
    )
    rows = tuple((count, *(cell(score[metric]) for metric in _SHOWN)) for count, score in enumerate(scores))
    table = Table(title, ("Concepts corrected", "AUC", "Accuracy", "Balanced accuracy"), rows)
    return Finding("corrections", title, meaning, harmful, {"accuracy": accuracy}, table)
