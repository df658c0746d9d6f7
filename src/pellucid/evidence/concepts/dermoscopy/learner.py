"""Learning concepts from dermoscopic photographs, and from outlines of them where there are any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pellucid.core.cases import Case, Cohort
from pellucid.core.classes import find_concept
from pellucid.core.coding import decoded, encoded
from pellucid.core.concepts import degree
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.dermoscopy.fitting import applied, fit_finder, fit_ridge, fit_stacking
from pellucid.evidence.concepts.dermoscopy.looking import APPEARANCE, Looking, logistic
from pellucid.evidence.concepts.dermoscopy.sights import sights_of
from pellucid.evidence.concepts.dermoscopy.source import NOWHERE, DermoscopyConcepts
from pellucid.evidence.concepts.variables import concept_variables, with_reliability
from pellucid.evidence.observing import Observer, observe_all
from pellucid.evidence.skin.network import STRUCTURES
from pellucid.evidence.skin.view import at_working_size
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.evidence.subject import Subject, knows_outline
from pellucid.runtime.runner import Measurement, Runner, all_usable
from pellucid.validation.familiarity import fit_familiarity
from pellucid.validation.folds import Fold

# A concept whose name holds one of these is drawn where the network finds that structure. The first match counts.
_NAMED_BY = {
    "negative network": ("negative network", "negative pigment network"),
    "pigment network": ("network",),
    "globules": ("globule",),
    "streaks": ("streak", "pseudopod"),
    "milia-like cysts": ("milia",),
}
_CELLS_A_CASE = 120
_MOST_OUTLINED, _MOST_ABSENT = 200, 100  # cases, for each concept's finder


@dataclass(frozen=True, eq=False)
class DermoscopyLearner(SourceLearner):
    looking: Looking
    backbones: tuple[str, ...]
    learns_places: bool = False

    options = ("backbone",)

    @property
    def observer(self) -> Observer | None:
        """With outlines to learn from, what is looked for depends on the labels."""
        return None if self.learns_places else self.looking.observer

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        variables = concept_variables(cohort, "lesion")
        outlined = [
            item.name
            for item in variables
            if any(find_concept(item.name, list(case.outlines)) for case in cohort.cases)
        ]
        finders = _finders(outlined, cohort, folds, runner) if outlined else self.looking.finders
        observed = list(observe_all(replace(self.looking, finders=finders).observer, cohort.cases, runner))
        features, extents = (np.stack([item.arrays[name] for item in observed]) for name in ("features", "extents"))
        maps, truth = _maps(variables, outlined), encoded(variables, cohort)

        scores, own_extents = np.zeros((2, *truth.shape))
        for number, (fitted, held) in enumerate(folds, start=1):
            scores[held] = applied(fit_ridge(features[fitted], truth[fitted]), features[held])
            # Each fold's finders follow the last ones, so that no case is read by one that learnt its outline.
            own_extents[held] = extents[held][:, maps + (maps >= len(STRUCTURES)) * number * len(outlined)] * (
                maps != NOWHERE
            )
        scale, extent_weights, bias = np.transpose(
            [
                fit_stacking(np.column_stack(columns), wanted)
                for *columns, wanted in zip(scores.T, own_extents.T, truth.T, strict=True)
            ]
        )
        held_out = logistic(scale * scores + extent_weights * own_extents + bias)
        weights = fit_ridge(features, truth) * scale
        weights[-1] += bias
        source = DermoscopyConcepts(
            replace(self.looking, finders=finders[:, : len(outlined)]),
            self.backbones,
            with_reliability(variables, truth, held_out),
            weights,
            maps,
            extent_weights,
            fit_familiarity(features[:, APPEARANCE].astype(float), folds),
        )
        return Fitted(source, decoded(variables, held_out))


def _maps(variables: Sequence[Variable], outlined: list[str]) -> np.ndarray:
    maps = []
    for variable in variables:
        words = variable.name.casefold().replace("_", " ")
        named = (STRUCTURES.index(name) for name, stems in _NAMED_BY.items() if any(stem in words for stem in stems))
        own = len(STRUCTURES) + outlined.index(variable.name) if variable.name in outlined else next(named, NOWHERE)
        maps += [NOWHERE if degree(level) == 0 else own for level in variable.levels or [""]]
    return np.array(maps)


def _finders(names: list[str], cohort: Cohort, folds: list[Fold], runner: Runner) -> np.ndarray:
    """(feature and bias, finder): one for each name from all cases, and then the same from each fold's."""
    chosen: set[int] = set()
    for name in names:
        drawn = [row for row, case in enumerate(cohort.cases) if find_concept(name, list(case.outlines))]
        absent = [row for row, case in enumerate(cohort.cases) if knows_outline(case, name) and row not in drawn]
        for rows, most in ((drawn, _MOST_OUTLINED), (absent, min(_MOST_ABSENT, len(drawn)))):
            chosen.update(np.random.default_rng(0).permutation(rows)[:most].tolist())
    rows = sorted(chosen)
    samples = list(all_usable(runner.map_cases(partial(_sample, names), cohort.take(rows).cases, "Reading outlines")))
    cells, shares = (np.concatenate([sample.arrays[part] for sample in samples]) for part in ("cells", "shares"))
    owners = np.repeat(rows, [len(sample.arrays["cells"]) for sample in samples])
    finders = []
    for fitted in (np.array(rows), *(fitted for fitted, _ in folds)):
        for own in shares.T:
            used = np.isin(owners, fitted) & ~np.isnan(own)
            finders.append(fit_finder(cells[used].astype(np.float32), own[used]))
    return np.column_stack(finders).astype(np.float32)


def _sample(names: Sequence[str], case: Case) -> Measurement:
    """Some cells within the lesion, each with its share in each concept's outline; NaN where that is unknown."""
    subject = Subject(case)
    outlines = [subject.outline(name) for name in names]
    masks = [None if mask is None else at_working_size(mask * np.uint8(255)) > 127 for mask in outlines]
    cells, shares = [], []
    for sight in sights_of(subject, None):
        inside = sight.lesion.ravel() >= sight.lesion.max() / 2
        cells.append(sight.cells()[inside])
        shares.append(
            [np.zeros(inside.sum()) if mask is None else sight.share_of(mask).ravel()[inside] for mask in masks]
        )
    known = np.where([knows_outline(case, name) for name in names], 1, np.nan)
    kept = np.random.default_rng(0).permutation(sum(map(len, cells)))[:_CELLS_A_CASE]
    return Measurement(
        {"cells": np.concatenate(cells)[kept].astype(np.float16), "shares": np.hstack(shares).T[kept] * known}
    )
