"""Learning which covariates are numbers and which are categories, and refusing one that gives the label away."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import find_concept, folded
from pellucid.core.codes import Codes
from pellucid.core.errors import InputError, UsageError
from pellucid.core.numbers import column_numbers, column_unit, holds_numbers
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.covariates.source import Covariates, cell_of
from pellucid.evidence.registry import EvidenceKind, Request
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.reading.cell_values import has_pluses
from pellucid.reading.concept_columns import ordered_levels
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold

_MOST_LEVELS = 20
# A rarer value teaches nothing, and in a shared model it could name a person.
_FEWEST_IN_LEVEL = 3
_RESTATING = 0.97  # balanced accuracy
_FEWEST_TO_JUDGE = 10


@dataclass(frozen=True)
class CovariateLearner(SourceLearner):
    names: tuple[str, ...]
    reads_images = False

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        variables = []
        usual = {}
        for name in self.names:
            texts = [cell_of(case, name) for case in cohort.cases]
            if _is_numeric(texts):
                values = column_numbers(name, texts)
                low, high = np.nanquantile(values, [0.1, 0.9]).tolist()
                usual[name] = (low, high)
                variables.append(Variable(name, "covariates", unit=column_unit(texts), always_listed=True))
            else:
                variables.append(Variable(name, "covariates", Kind.CATEGORY, levels=_levels(texts), always_listed=True))
        # A later sheet may have dashes and no pluses to show that they are a level.
        dashes = Codes(real={variable.name: ("-",) for variable in variables if "-" in variable.levels})
        source = Covariates(tuple(variables), usual, dashes | cohort.codes.of_columns(list(self.names)))
        return Fitted(source, np.array([source.read(case, Features({})).values for case in cohort.cases]))


def _is_numeric(texts: Sequence[str]) -> bool:
    return holds_numbers(texts) and not has_pluses(texts)


def _levels(texts: Sequence[str]) -> tuple[str, ...]:
    counts = Counter(filter(None, texts))
    return ordered_levels(level for level, count in counts.items() if count >= _FEWEST_IN_LEVEL)


def propose(request: Request) -> CovariateLearner | None:
    cohort = request.cohort
    names = []
    if request.by_name and not request.settings.covariates:
        raise UsageError("--evidence covariates needs their names. Give --covariates, as in age,sex.")
    columns = cohort.further_columns
    for asked in request.settings.covariates:
        if folded(asked) == "label":
            raise UsageError("--covariates: the label is what the model must find, so it cannot be evidence.")
        if (name := find_concept(asked, columns)) is None:
            raise UsageError(f"--covariates: the data has no further column '{asked}'. It has: {', '.join(columns)}.")
        _check(name, [cell_of(case, name) for case in cohort.cases], cohort)
        names.append(name)
    return CovariateLearner(tuple(dict.fromkeys(names))) if names else None


def _check(name: str, texts: list[str], cohort: Cohort) -> None:
    blank = np.array([not text for text in texts])
    numeric = _is_numeric(texts)
    values = column_numbers(name, texts) if numeric else np.array([folded(text) for text in texts])
    distinct, codes = np.unique(values[~blank], return_inverse=True)
    if not numeric and (len(distinct) > _MOST_LEVELS or len(distinct) > max(2, len(codes) / 2)):
        raise InputError(
            f"The covariate '{name}' has {len(distinct)} different words in {len(codes)} cases, as a name or a note "
            f"would. Group them into at most {_MOST_LEVELS}, or leave it out."
        )
    if len(distinct) < 2 or (not numeric and not _levels(texts)):
        raise InputError(f"The covariate '{name}' has under two values to learn from. Fill it in, or leave it out.")
    known = cohort.targets[~blank]
    few_values = not numeric or len(distinct) <= min(_MOST_LEVELS, len(codes) / 4)
    if (
        _tells(blank.astype(int), cohort.targets, by_value=True)
        or (few_values and _tells(codes, known, by_value=True))
        or (numeric and _tells(codes, known, by_value=False))
    ):
        raise InputError(
            f"The covariate '{name}' merely restates the label: it alone tells a class from the rest in nearly every "
            "case, so a model would learn nothing else. Leave it out."
        )


def _tells(codes: np.ndarray, targets: np.ndarray, by_value: bool) -> bool:
    """Whether a class can be read off the codes: from each value on its own, or from one cut."""
    for label in np.unique(targets):
        inside = targets == label
        if len(targets) < _FEWEST_TO_JUDGE or inside.all():
            return False
        own, others = (np.bincount(codes[side], minlength=codes.max() + 1) / side.sum() for side in (inside, ~inside))
        lead = np.abs(own - others).sum() / 2 if by_value else np.abs(np.cumsum(own - others)).max()
        if (1 + lead) / 2 >= _RESTATING:
            return True
    return False


KIND = EvidenceKind(propose, Covariates.restore, needs_naming=False)
