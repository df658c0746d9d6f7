"""What training can tell a user about the evidence, each from scores on cases that a head was not fitted to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.wording import lower_first
from pellucid.model.fitting import FittedHead, ValueTable
from pellucid.outcomes.outcome import Outcome
from pellucid.validation.intervals import Statistic, difference, interval
from pellucid.validation.scaling import Scaling

_MANY_PATIENTS = 100
_WORTHWHILE = 0.02  # the reserve is harder to read, so it must gain this much


def _clearly_better(one: Statistic, other: Statistic) -> bool:
    """Out of fold, a model of noise often falls below chance, and to beat it is no merit."""
    return one.value > other.value and beats_chance(one) and (difference(one, other).low or 0) > 0


def beats_chance(ranking: Statistic) -> bool:
    return (interval(ranking).low or 0) > 0.5


def _ranking(outcome: Outcome, scores: np.ndarray, cohort: Cohort) -> Statistic:
    """Where patients have cases of several labels, as slices or sites do, even a few patients are many trials."""
    targets = outcome.targets(cohort)
    groups = cohort.groups
    ranking = outcome.ranking(scores, targets, groups)
    labels = np.bincount(np.unique(np.column_stack([groups, cohort.targets]), axis=0)[:, 0])
    if ranking.patients >= _MANY_PATIENTS or (labels[groups] > 1).mean() < 0.5:
        return ranking
    return replace(
        ranking, patients=min(outcome.ranking(scores, targets, np.arange(len(groups))).patients, _MANY_PATIENTS)
    )


def reserve_verdict(
    kinds: Sequence[str], wider: FittedHead, plain: FittedHead, outcome: Outcome, cohort: Cohort
) -> tuple[bool, str]:
    """Whether the kinds held in reserve join the model, and a sentence that says so."""
    with_them, without = (_ranking(outcome, fitted.out_of_fold, cohort) for fitted in (wider, plain))
    joins = with_them.value >= without.value + _WORTHWHILE and _clearly_better(with_them, without)
    return joins, (
        f"{' and '.join(kinds).capitalize()} {'joined the model' if joins else 'were left out'}: out of fold, on "
        f"{len(cohort)} cases, the {outcome.ranking_name} is {with_them.value:.3f} with them and {without.value:.3f} "
        f"without, which is {'' if joins else 'not '}clearly better."
    )


def chance_verdict(kind: str, scores: np.ndarray, outcome: Outcome, cohort: Cohort) -> str:
    """A sentence, where this kind alone does no better than chance."""
    ranking = _ranking(outcome, scores, cohort)
    if beats_chance(ranking):
        return ""
    return (
        f"No {kind} are read: out of fold, on {len(cohort)} cases, their {outcome.ranking_name} is "
        f"{ranking.value:.3f}, which is no better than chance."
    )


def against_size(fitted: FittedHead, table: ValueTable, groups: np.ndarray) -> list[str]:
    """A sentence, where size alone does as well as the model."""
    outcome = table.outcome
    alone = {}
    for column, owner in enumerate(table.owners):
        if owner.is_size:
            size = Scaling.fit(table.values[:, [column]]).apply(table.values[:, [column]])
            # One weight cannot overfit, so this needs no folds.
            weights, baseline = outcome.fit_linear(size, table.targets, 1.0, follow_trends=True)
            alone[owner.title] = outcome.ranking(size @ weights + baseline, table.targets, groups)
    if not alone:
        return []
    best = max(alone, key=lambda title: alone[title].value)
    model = outcome.ranking(fitted.out_of_fold, table.targets, groups)
    if _clearly_better(model, alone[best]):
        return []
    return [
        f"Size alone does as well as this model: on {len(groups)} cases, the {outcome.ranking_name} of "
        f"{lower_first(best)} is {alone[best].value:.3f}, and the model's {model.value:.3f} is no better beyond chance."
    ]
