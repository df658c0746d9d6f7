"""A model written out whole."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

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
        ranges = (span(*usual[name], variable.unit) if name in usual else "" for name in rule.classes)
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
    rows += [row(item, "", np.zeros(len(rule.classes)), "") for item in explainer.listed if item not in read]
    columns = ("Evidence", "Name", *rule.weight_headings, "Read as", *(f"Usual in {name}" for name in rule.classes))
    columns = (*columns, "Held out") if rated else columns
    baseline: tuple[Cell, ...] = ("Baseline", "", *rule.spoken_weights(head.baseline))
    rows.append((*baseline, *[""] * (len(columns) - len(baseline))))
    return Table(
        _TITLE, columns, tuple(rows), "The score is the baseline plus each weight times its value, read as shown."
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
            yield (
                "; and ".join(conditions) or "Always",
                rule.classes[int(rule.choose(scores))],
                *softmax(scores).tolist(),
            )
            return
        for above, child in enumerate(head.children[node]):
            condition = explainer.condition(Step(column, scores, float(head.cuts[node]), bool(above)))
            yield from leaves(child, (*conditions, f"{explainer.owners[column].title} is {condition}"))

    columns = ("If", "Decision", *(f"Probability of {name}" for name in rule.classes))
    return Table(_TITLE, columns, tuple(leaves(0, ())), "Each row is one leaf of the tree.")
