"""Each class's own figures, and those of classes pooled, each against the rest."""

from collections.abc import Mapping, Sequence

import numpy as np

from pellucid.core.classes import find_name
from pellucid.core.errors import UsageError
from pellucid.core.results import Estimate
from pellucid.core.tables import Table
from pellucid.report.metric_titles import METRIC_TITLES
from pellucid.validation.intervals import interval
from pellucid.validation.metrics import Predictions, against_rest, ranking

Pools = Mapping[str, Sequence[str]]


def checked_pools(pools: Pools, classes: Sequence[str]) -> Pools:
    """In the classes' own spelling."""
    if pools and len(classes) < 3:
        raise UsageError("--pool needs three or more classes or grades. Leave it out.")
    checked = {}
    for pool, members in pools.items():
        if find_name(pool, classes):
            raise UsageError(f"--pool: '{pool}' is a class already. Give the pool a name of its own.")
        if unknown := [name for name in members if find_name(name, classes) is None]:
            raise UsageError(f"--pool: '{unknown[0]}' is not a class. The classes are {', '.join(classes)}.")
        checked[pool] = [name for name in classes if find_name(name, members)]
        if not 0 < len(checked[pool]) < len(classes):
            raise UsageError(f"--pool: '{pool}' must hold some of the classes, and not all.")
    return checked


def differential(
    predictions: Predictions, classes: Sequence[str], pools: Pools, groups: np.ndarray
) -> tuple[dict[str, Estimate], Table]:
    """The metrics are named as in `sensitivity:melanoma`."""
    metrics: dict[str, Estimate] = {}
    records = []
    for name, members in ({name: [name] for name in classes} | dict(pools)).items():
        is_member = np.isin(classes, members)
        truth = is_member[predictions.targets]
        scores = np.logaddexp.reduce(predictions.log_probabilities[:, is_member], axis=1)
        found = {"auc": ranking(truth, scores, groups), **against_rest(truth, is_member[predictions.predicted], groups)}
        own = {metric: interval(statistic) for metric, statistic in found.items()}
        metrics |= {f"{metric}:{name}": estimate for metric, estimate in own.items()}
        title = f"{name} ({', '.join(members)})" if name in pools else name
        records.append({"Class": title, "Cases": int(truth.sum())} | {METRIC_TITLES[key]: str(own[key]) for key in own})
    note = "Each is set against all the rest." + " A pool is called where any of its classes is." * bool(pools)
    return metrics, Table.of("Each class", records, note)  # type: ignore[arg-type]


def confusion_table(predictions: Predictions, classes: Sequence[str]) -> Table:
    counts = zip(classes, predictions.confusion.tolist(), strict=True)
    columns = ("True class", *(f"Called {name}" for name in classes))
    return Table("Confusion matrix", columns, tuple((name, *row) for name, row in counts))
