"""Whether the head would choose the same variables from other cases. It is measured while the model is trained."""

from dataclasses import dataclass

import numpy as np

from pellucid.core.results import Finding
from pellucid.core.tables import Table
from pellucid.model.fitting import FittedHead, ValueTable
from pellucid.model.heads import Head, TreeHead
from pellucid.model.selection import REDUNDANT_CORRELATION

_FOLLOWED = 20
_STABLE_SHARE = 0.6


@dataclass(frozen=True)
class Stability:
    cases: int
    folds: int
    rows: tuple[tuple[str, int, int], ...]  # a variable's name, the folds that chose it, and those or a twin

    @classmethod
    def of(cls, fitted: FittedHead, table: ValueTable) -> Stability:
        standard = table.scaling().apply(table.values)
        chosen = [_weightiest(head) for head in fitted.fold_heads]
        rows = []
        for column in _weightiest(fitted.head):
            twins = np.abs(standard[:, column] @ standard) >= REDUNDANT_CORRELATION * len(standard)
            again = sum(column in columns for columns in chosen)
            near = sum(column in columns or bool(twins[columns].any()) for columns in chosen)
            rows.append((table.owners[column].name, again, near))
        return cls(len(standard), len(chosen), tuple(rows))


def stability_finding(stability: Stability | None) -> Finding:
    name = "stability"
    title = "Are the same variables chosen each time?"
    if stability is None:
        return Finding(name, title, "It was not measured when this model was trained, and only can be then.", None)
    if not stability.rows:
        return Finding(name, title, "The model uses no variable at all.", True)
    exact, near = (np.mean([row[1:] for row in stability.rows], axis=0) / stability.folds).tolist()
    unstable = near < _STABLE_SHARE
    verdict = "so read them as one of several sets that do about as well" if unstable else "so they reflect the data"
    meaning = (
        f"In training, the head was also fitted to {stability.folds} folds of its {stability.cases} training cases. "
        f"Its variables return {exact:.0%} of the time, and {near:.0%} counting near twins, {verdict}."
    )
    columns = ("Variable", "Folds that chose it", f"Or a twin (correlation of {REDUNDANT_CORRELATION} or more)")
    figures = {"chosen again": exact, "chosen again or twin": near}
    return Finding(name, title, meaning, unstable, figures, Table(title, columns, stability.rows))


def _weightiest(head: Head) -> list[int]:
    if isinstance(head, TreeHead):
        return list(head.columns.tolist())
    return list(head.columns[np.argsort(-np.ptp(head.weights, axis=1))][:_FOLLOWED].tolist())
