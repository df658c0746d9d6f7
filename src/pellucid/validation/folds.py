"""Stratified folds that keep each patient together."""

import numpy as np

from pellucid.core.cases import Cohort, Split
from pellucid.core.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]
"""The rows to fit on, and the rows held out."""


def grouped_folds(cohort: Cohort, count: int, seed: int) -> list[Fold]:
    """At most `count` folds; fewer where a class has fewer patients. Every fit sees every class."""
    targets, groups = cohort.targets, cohort.groups
    tallies = np.zeros((groups.max(initial=0) + 1, len(cohort.classes)))
    np.add.at(tallies, (groups, targets), 1)
    patients = (tallies > 0).sum(axis=0)
    if patients.min() < 2:
        raise InputError(
            f"Class '{cohort.classes[patients.argmin()]}' has {patients.min()} patient(s) to learn from, so "
            "none can be held out. Add patients of that class, or leave it out."
        )
    fold_of_case = _deal(tallies, min(count, int(patients.min())), seed)[groups]
    folds = [
        (np.flatnonzero(fold_of_case != fold), np.flatnonzero(fold_of_case == fold)) for fold in np.unique(fold_of_case)
    ]
    if any(len(np.unique(targets[fitted])) < len(cohort.classes) for fitted, _ in folds):
        raise InputError("The patients are too few to keep every class in every fold. Add patients.")
    return folds


def validation_fold(cohort: Cohort, seed: int) -> Fold:
    """The sheet's own validation rows, where both sides have two of every class; otherwise a fifth of the patients."""
    marked, targets = np.array([case.split is Split.VALIDATION for case in cohort.cases]), cohort.targets
    if all(np.bincount(targets[side], minlength=len(cohort.classes)).min() >= 2 for side in (marked, ~marked)):
        return np.flatnonzero(~marked), np.flatnonzero(marked)
    return grouped_folds(cohort, 5, seed)[0]


def _deal(tallies: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Give each patient, weightiest first, to the fold that has least of that patient's classes."""
    shares = tallies / tallies.sum(axis=0)
    shuffled = np.random.default_rng(seed).permutation(len(shares))
    held = np.zeros((count, shares.shape[1]))
    fold_of_group = np.zeros(len(shares), dtype=np.int64)
    for group in shuffled[np.argsort(-shares[shuffled].max(axis=1), kind="stable")]:
        fold_of_group[group] = np.argmin(held @ shares[group] + 1e-9 * held.sum(axis=1))
        held[fold_of_group[group]] += shares[group]
    return fold_of_group
