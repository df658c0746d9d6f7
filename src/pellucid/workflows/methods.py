"""A study's methods, each sentence from the record of what ran."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pellucid.core.cases import ONLY_IMAGE
from pellucid.core.wording import lower_first
from pellucid.model.classifier import Classifier
from pellucid.model.heads import TreeHead
from pellucid.model.provenance import LocalCalibration
from pellucid.model.record import Fit
from pellucid.model.selection import REDUNDANT_CORRELATION
from pellucid.outcomes.classes import Classes
from pellucid.report.methods import Methods


def methods_of(
    classifiers: Sequence[Classifier],
    options: Mapping[str, Any],
    training: str,
    scoring: str,
    local: LocalCalibration | None = None,
) -> Methods:
    """Of one model, or of those of all folds. `options` are those that they were trained with."""
    first = classifiers[0]
    evidence = list(_evidence(classifiers))
    if options.get("concepts_from") and any("concepts" in item.kinds for item in classifiers):
        evidence.append("The reader of concepts was trained on other data, and was not changed.")
    if options.get("corrections"):
        evidence.append("Readers' corrections of the concepts were taken as the truth in the training cases.")
    return Methods(
        first.outcome.aim(first.rule),
        evidence,
        _heads(classifiers),
        _link(classifiers, local),
        f"{training} The seed was {options.get('seed', 0)}.",
        scoring,
        first.outcome.measures,
        is_one_model=len(classifiers) == 1,
        is_updated=local is not None,
    )


def _evidence(classifiers: Sequence[Classifier]) -> Iterator[str]:
    """A source that only some folds read says so."""
    accounts: dict[str, int] = {}
    for classifier in classifiers:
        for image in classifier.images:
            for source in image.sources:
                is_named = image.name != ONLY_IMAGE and source.extractor
                text = f"In the image '{image.name}', {lower_first(source.account)}" if is_named else source.account
                accounts[text] = accounts.get(text, 0) + 1
    for text, count in accounts.items():
        yield text if count == len(classifiers) else f"In {count} of the {len(classifiers)} folds: {lower_first(text)}"
    if changes := [len(item.changes) for item in classifiers if item.changes]:
        yield f"The changes in {_range(changes)} measurements between images were variables too."


def _heads(classifiers: Sequence[Classifier]) -> str:
    by_fit: dict[Fit | None, list[Classifier]] = {}
    for item in classifiers:
        by_fit.setdefault(item.record.fit if item.record else None, []).append(item)
    if len(by_fit) == 1:
        return _head(classifiers)
    return " ".join(f"In {len(own)} fold(s): {lower_first(_head(own))}" for own in by_fit.values())


def _head(classifiers: Sequence[Classifier]) -> str:
    """Of models that were fitted in one way."""
    first = classifiers[0]
    regression = first.outcome.regression
    used = _range(len(item.explainer.used) for item in classifiers)
    records = [item.record for item in classifiers if item.record]
    if not records:
        return f"A {'decision tree' if isinstance(first.head, TreeHead) else regression} combined {used} variable(s)."
    offered = _range(record.offered for record in records)
    sizes = _range(size for record in records for size in record.sizes) if records[0].sizes else ""
    chosen = f"chosen in {_range(record.folds for record in records)} inner folds"
    if records[0].fit is Fit.TREE:
        return f"A decision tree asked about {used} of the {offered} variables. Its depth, of {sizes}, was {chosen}."
    if records[0].fit is Fit.LAYER:
        return f"The network's own last layer, which is linear, combined all {offered} variables."
    if records[0].fit is Fit.DENSE:
        return f"Ridge {regression} combined all {used} variables. Its penalty was {chosen}."
    regression += " with Huber's loss" * (first.rule.outcome == "number")
    besides = ", besides the covariates" * ("covariates" in first.kinds and len(first.kinds) > 1)
    return (
        f"Ridge {regression} combined {used} of {offered} eligible variables. They were added one at a time, so that "
        f"no two correlated by {REDUNDANT_CORRELATION} or more, and no weight went against its variable's own trend. "
        f"The penalty and the most that could be added ({sizes}{besides}) were {chosen}."
    )


def _link(classifiers: Sequence[Classifier], local: LocalCalibration | None) -> str:
    first = classifiers[0]
    outcome = first.outcome
    if local:
        what = "slope and intercept were" if local.with_slope else "intercept was"
        shift = f" Probabilities were then moved to a prevalence of {local.prevalence:g}." if local.prevalence else ""
        link = outcome.link_in_words(first.rule, "those cases")
        return f"The score's {what} then fitted again on {local.case_count} local cases. {link}{shift}"
    records = [item.record for item in classifiers if item.record]
    where = (
        f"held-out scores of {_range(record.held_out for record in records)} training cases"
        if records
        else "held-out training cases"
    )
    is_layer = records[0].fit is Fit.LAYER if records else first.stability is None and "concepts" in first.kinds
    if is_layer and isinstance(outcome, Classes) and not outcome.sensitivity:
        return f"Probabilities were calibrated on {where}, and the network's own decisions were kept."
    return outcome.link_in_words(first.rule, where)


def _range(numbers: Iterable[int]) -> str:
    least, *_, most = sorted(2 * list(numbers))
    return str(least) if least == most else f"{least} to {most}"
