"""A model written out whole."""

from collections.abc import Iterator, Sequence

import numpy as np

from pellucid.core.tables import Cell, Table
from pellucid.core.variables import Kind, Variable
from pellucid.core.wording import amount, span
from pellucid.model.classifier import Classifier
from pellucid.model.heads import LinearHead, Step, TreeHead

_TITLE = "The whole model"


def whole_model(classifier: Classifier) -> Table:
    head = classifier.head
    table = _tree_table(classifier, head) if isinstance(head, TreeHead) else _linear_table(classifier, head)
    return Table(table.title, table.columns, table.rows, " ".join([table.note, *classifier.notes]))


def _linear_table(classifier: Classifier, head: LinearHead) -> Table:
    rule = classifier.rule
    explainer = classifier.explainer
    rated = any(variable.rated or variable.record for variable in explainer.listed)

    def row(variable: Variable, level: str, weights: np.ndarray, read_as: str) -> tuple[Cell, ...]:
        usual = explainer.usual_ranges(variable)
        ranges = (span(*usual[name], variable.unit) if name in usual else "" for name in rule.strata)
        cells: tuple[Cell, ...] = (
            f"{variable.title}: {level}" if level else variable.title,
            variable.name,
            *rule.spoken_weights(weights),
        )
        return (*cells, read_as, *ranges, _reliability(variable)) if rated else (*cells, read_as, *ranges)

    rows = [
        row(explainer.owners[column], explainer.level_at(column), head.weights[at], _read_as(head, at))
        for at, column in enumerate(head.columns)
    ]
    read = {explainer.owners[column] for column in head.columns}
    rows += [row(item, "", np.zeros(len(rule.sides)), "") for item in explainer.listed if item not in read]
    columns = ("Evidence", "Name", *rule.weight_headings, "Read as", *(f"Usual in {name}" for name in rule.strata))
    columns = (*columns, "Held out") if rated else columns
    baseline: tuple[Cell, ...] = ("Baseline", "", *rule.spoken_weights(head.baseline))
    rows.append((*baseline, *[""] * (len(columns) - len(baseline))))
    return Table(
        _TITLE,
        columns,
        tuple(rows),
        f"The score is the baseline plus each weight times its value, read as shown. {rule.account}",
    )


def _read_as(head: LinearHead, at: int) -> str:
    value = "log(1 + x)" if head.logged[at] else "x"
    if (head.mean[at], head.deviation[at]) == (0, 1):
        return value
    return f"({value} {'+' if head.mean[at] < 0 else '-'} {amount(abs(head.mean[at]))}) / {amount(head.deviation[at])}"


def _reliability(variable: Variable) -> str:
    if variable.reliability is None:
        return variable.record
    return f"{'Spearman' if variable.kind is Kind.GRADE else 'AUC'} {variable.reliability:.2f}"


def _tree_table(classifier: Classifier, head: TreeHead) -> Table:
    rule = classifier.rule
    explainer = classifier.explainer

    def leaves(node: int, conditions: tuple[str, ...]) -> Iterator[tuple[Cell, ...]]:
        column = int(head.tested[node])
        scores = head.node_scores[node]
        if column < 0:
            yield "; and ".join(conditions) or "Always", rule.headline(scores), *rule.figures(scores).values()
            return
        for above, child in enumerate(head.children[node]):
            condition = explainer.condition(Step(column, scores, float(head.cuts[node]), bool(above)))
            yield from leaves(child, (*conditions, f"{explainer.owners[column].title} is {condition}"))

    columns = ("If", "Decision", *rule.figures(head.baseline))
    return Table(_TITLE, columns, tuple(leaves(0, ())), "Each row is one leaf of the tree.")


def fold_models(classifiers: Sequence[Classifier]) -> Table:
    """What the models of a cross-validation have in common. None of them is the model to use."""
    weights: dict[str, list[float]] = {}
    for classifier in classifiers:
        head = classifier.head
        for at, column in enumerate(head.columns):
            variable = classifier.explainer.owners[column]
            level = classifier.explainer.level_at(column)
            weight = 0.0
            if isinstance(head, LinearHead) and len(classifier.rule.sides) == 2:
                (weight,) = classifier.rule.spoken_weights(head.weights[at])
            weights.setdefault(f"{variable.title}: {level}" if level else variable.title, []).append(weight)
    sides = classifiers[0].rule.sides
    rows = tuple(
        (title, len(own), sides[1] if min(own) > 0 else sides[0] if max(own) < 0 else "")
        for title, own in sorted(weights.items(), key=lambda item: -len(item[1]))
    )
    note = f"Each of the {len(classifiers)} folds had a model of its own. 'pellucid train' fits the one to use."
    if any("patterns" in classifier.kinds for classifier in classifiers):
        note += " Each fold numbers its own patterns, so one number may stand for several."
    note += "".join(f" In the first fold: {text}" for text in classifiers[0].notes)
    return Table("What the folds' models read", ("Evidence", "Folds", "More of it points to"), rows, note)


def what_changed(before: Classifier, after: Classifier) -> str:
    """A sentence on the concepts' weights without readers' corrections, and with them."""
    old, new = (_concept_weights(classifier) for classifier in (before, after))
    decimals = after.rule.decimals
    changes = [
        f"{name} from {old.get(name, 0):.{decimals}f} to {weight:.{decimals}f}"
        for name, weight in new.items()
        if round(old.get(name, 0), decimals) != round(weight, decimals)
    ]
    if not changes:
        return "The corrections changed no concept's weight."
    return f"The corrections changed how far these concepts can move the score: {'; '.join(changes)}."


def _concept_weights(classifier: Classifier) -> dict[str, float]:
    evidence = classifier.explainer.evidence(np.zeros(len(classifier.usual)), {})
    effects = {item.name: [choice.effects for choice in item.concept.choices] for item in evidence if item.concept}
    return {name: float(np.ptp(np.subtract(own, own[0]), axis=1).max()) for name, own in effects.items() if own}
