"""A contour model written out whole."""

from collections.abc import Iterator, Sequence

import numpy as np

from pellucid.contours.features import Feature
from pellucid.contours.heads import LinearHead, Scaling, TreeHead
from pellucid.core.decision import DecisionRule, softmax
from pellucid.core.tables import Cell, Table
from pellucid.core.wording import amount, span


def linear_table(
    head: LinearHead,
    scaling: Scaling,
    catalogue: Sequence[Feature],
    rule: DecisionRule,
    usual: np.ndarray,
    one_slice: bool,
) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (
            catalogue[column].in_words(one_slice),
            catalogue[column].name,
            *rule.spoken_weights(weights),
            f"({'log(1 + x)' if scaling.logged[column] else 'x'} - {amount(scaling.mean[column])}) / "
            f"{amount(scaling.deviation[column])}",
            *(span(low, high, catalogue[column].unit) for low, high in usual[column]),
        )
        for column, weights in zip(head.columns, head.weights, strict=True)
    ]
    rows.append(("Baseline", "", *rule.spoken_weights(head.baseline), "", *[""] * len(rule.classes)))
    columns = ("Feature", "Column", *rule.weight_headings, "Read as", *(f"Usual in {name}" for name in rule.classes))
    return Table(
        "The whole model",
        columns,
        tuple(rows),
        "The score is the baseline plus each weight times its feature, read as shown.",
    )


def tree_table(head: TreeHead, catalogue: Sequence[Feature], rule: DecisionRule, one_slice: bool) -> Table:
    def leaves(node: int, conditions: tuple[str, ...]) -> Iterator[tuple[Cell, ...]]:
        if head.tested[node] < 0:
            scores = head.node_scores[node]
            yield (
                "; and ".join(conditions) or "Always",
                rule.classes[int(rule.choose(scores))],
                *softmax(scores).tolist(),
            )
            return
        feature = catalogue[head.tested[node]]
        for side, child in zip(("at most", "above"), head.children[node], strict=True):
            condition = f"{feature.in_words(one_slice)} is {side} {amount(head.cuts[node], feature.unit)}"
            yield from leaves(child, (*conditions, condition))

    columns = ("If", "Decision", *(f"Probability of {name}" for name in rule.classes))
    return Table("The whole model", columns, tuple(leaves(0, ())), "Each row is one leaf of the tree.")
