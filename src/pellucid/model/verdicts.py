"""What training can tell a user about the evidence, each from scores on cases that a head was not fitted to."""

from collections.abc import Sequence

from pellucid.core.cases import Cohort
from pellucid.core.wording import lower_first
from pellucid.model.fitting import FittedHead, ValueTable
from pellucid.model.logistic import fit_logistic
from pellucid.validation.intervals import interval
from pellucid.validation.metrics import Outcomes, auc_gain, auc_statistic

_WORTH_AUC = 0.02  # the reserve is harder to read, so it must gain this much


def _clearly_better(one: Outcomes, other: Outcomes, cohort: Cohort) -> bool:
    """Out of fold, a model of noise often falls below chance, and to beat it is no merit."""
    if one.auc <= other.auc:
        return False
    beats_chance = (interval(auc_statistic(one, cohort.groups)).low or 0) > 0.5
    return beats_chance and (auc_gain(one, other, cohort.groups).low or 0) > 0


def reserve_verdict(kinds: Sequence[str], wider: FittedHead, plain: FittedHead, cohort: Cohort) -> tuple[bool, str]:
    """Whether the kinds held in reserve join the model, and a sentence that says so."""
    with_them, without = (Outcomes.of_scores(fitted.out_of_fold, cohort.targets) for fitted in (wider, plain))
    joins = with_them.auc >= without.auc + _WORTH_AUC and _clearly_better(with_them, without, cohort)
    return joins, (
        f"{' and '.join(kinds).capitalize()} {'joined the model' if joins else 'were left out'}: out of fold, on "
        f"{len(cohort)} cases, the AUC is {with_them.auc:.3f} with them and {without.auc:.3f} without, which is "
        f"{'' if joins else 'not '}clearly better."
    )


def against_size(fitted: FittedHead, table: ValueTable, cohort: Cohort) -> list[str]:
    """A sentence, where size alone does as well as the model."""
    standard, alone = table.scaling().apply(table.values), {}
    for column in (column for column, owner in enumerate(table.owners) if owner.is_size):
        # One weight cannot overfit, so this needs no folds.
        weights, baseline = fit_logistic(standard[:, [column]], table.targets, 1.0, follow_trends=True)
        alone[column] = Outcomes.of_scores(standard[:, [column]] @ weights + baseline, table.targets)
    if not alone:
        return []
    best, model = (
        max(alone, key=lambda column: alone[column].auc),
        Outcomes.of_scores(fitted.out_of_fold, table.targets),
    )
    if _clearly_better(model, alone[best], cohort):
        return []
    return [
        f"Size alone does as well as this model: on {len(cohort)} cases, {lower_first(table.owners[best].title)} "
        f"has an AUC of {alone[best].auc:.3f}, and the model's {model.auc:.3f} is no better beyond chance."
    ]
