"""Stratified folds that keep each patient together."""

import numpy as np

from pellucid.core.cases import Cohort, Split
from pellucid.core.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]
"""The rows to fit on, and the rows held out."""


def grouped_folds(cohort: Cohort, count: int, seed: int) -> list[Fold]:
    """At most `count` folds; fewer where a class has fewer patients. Every fit sees every class."""
    from sklearn.model_selection import StratifiedGroupKFold

    targets = cohort.targets
    groups = cohort.groups
    tallies = np.zeros((groups.max(initial=0) + 1, len(cohort.classes)))
    np.add.at(tallies, (groups, targets), 1)
    patients = (tallies > 0).sum(axis=0)
    if patients.min() < 2:
        raise InputError(
            f"Class '{cohort.classes[patients.argmin()]}' has {patients.min()} patient(s) to learn from, so "
            "none can be held out. Add patients of that class, or leave it out."
        )
    splitter = StratifiedGroupKFold(min(count, int(patients.min())), shuffle=True, random_state=seed)
    folds = [(train, test) for train, test in splitter.split(targets, targets, groups) if len(test)]
    if any(len(np.unique(targets[fitted])) < len(cohort.classes) for fitted, _ in folds):
        raise InputError("The patients are too few to keep every class in every fold. Add patients.")
    return folds


def validation_fold(cohort: Cohort, seed: int) -> Fold:
    """The sheet's own validation rows, where both sides have two of every class; otherwise a fifth of the patients."""
    marked = np.array([case.split is Split.VALIDATION for case in cohort.cases])
    targets = cohort.targets
    if all(np.bincount(targets[side], minlength=len(cohort.classes)).min() >= 2 for side in (marked, ~marked)):
        return np.flatnonzero(~marked), np.flatnonzero(marked)
    return grouped_folds(cohort, 5, seed)[0]
