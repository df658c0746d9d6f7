"""Whether something about the acquisition gives the label away."""

from collections.abc import Sequence

import numpy as np

from pellucid.validation.folds import Fold
from pellucid.validation.metrics import auc

_WORRYING_AUC = 0.7
_STANDARD_ERRORS = 2.3


def telling_auc(values: Sequence[str | float], targets: np.ndarray, folds: list[Fold]) -> float | None:
    """The AUC of these values alone for some class, where it is both high and beyond chance."""
    kinds, kind_of_case = np.unique(values, return_inverse=True)
    found = []
    for label in np.unique(targets):
        truth = targets == label
        rates = np.zeros(len(targets))
        for fitted, held in folds:
            excess = np.bincount(kind_of_case[fitted], truth[fitted] - truth[fitted].mean(), len(kinds))
            rates[held] = (excess / (np.bincount(kind_of_case[fitted], minlength=len(kinds)) + 1))[kind_of_case[held]]
        ordered = abs(auc(truth, kind_of_case) - 0.5) + 0.5 if kinds.dtype.kind in "fi" else 0.5
        best = max(auc(truth, rates), ordered)
        chance = np.sqrt((len(truth) + 1) / (12 * truth.sum() * (~truth).sum()))
        if best >= max(_WORRYING_AUC, 0.5 + _STANDARD_ERRORS * chance):
            found.append(best)
    return max(found, default=None)
