"""Learning concepts from a frozen network's features, and from outlines of them where there are any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.special import expit

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.cases import Case, Cohort
from pellucid.core.classes import find_concept
from pellucid.core.coding import encoded
from pellucid.core.concepts import degree
from pellucid.core.photos import mask_at_working_size
from pellucid.core.variables import Variable
from pellucid.evidence.concepts.backbone.fitting import applied, fit_finder, fit_ridge
from pellucid.evidence.concepts.backbone.pooling import PooledFeatures
from pellucid.evidence.concepts.backbone.reader import NOWHERE, BackboneReader
from pellucid.evidence.concepts.reader import FittedReader, ReaderSettings, ReaderTraining
from pellucid.reading.subject import Subject, knows_outline
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features, Runner, all_usable
from pellucid.validation.folds import Fold
from pellucid.validation.logistic import fit_rising_logistic

_CELLS_A_CASE = 120
# Cases, for each concept's finder.
_MOST_OUTLINED = 200
_MOST_ABSENT = 100


@dataclass(frozen=True, eq=False)
class BackboneSettings(ReaderSettings):
    options = ("backbone",)

    pooled: PooledFeatures
    learns_places: bool = False

    @property
    def extractor(self) -> Extractor | None:
        """With outlines to learn from, what is looked for depends on the labels."""
        return None if self.learns_places else self.pooled.extractor

    def start(self, cohort: Cohort, concepts: Sequence[Variable], folds: list[Fold], runner: Runner) -> ReaderTraining:
        drawn = list({name for case in cohort.cases for name in case.image.outlines})
        outlined = [concept.name for concept in concepts if find_concept(concept.name, drawn)]
        pooled = self.pooled
        if outlined:
            pooled = replace(pooled, finders=_finders(pooled.anatomy, outlined, cohort, folds, runner))
        features = list(extract_all(pooled.extractor, cohort.cases, runner))
        maps = _maps(pooled.anatomy, concepts, outlined)
        return _Training(pooled, features, encoded(concepts, cohort), maps, len(outlined), folds)


@dataclass(eq=False)
class _Training(ReaderTraining):
    pooled: PooledFeatures  # with the final finders, and then each fold's
    features: list[Features]
    truth: np.ndarray
    maps: np.ndarray
    finder_count: int
    folds: list[Fold]

    @cached_property
    def vectors(self) -> np.ndarray:
        return np.stack([item.arrays["features"] for item in self.features])

    def held_out(self, fold: int, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """(case, output, 2): the regression's score, and the extent of the output's place."""
        scores = applied(fit_ridge(self.vectors[train], self.truth[train]), self.vectors[test])
        # By this fold's own finders, so that no case is read by one that learnt its outline.
        is_learnt = self.maps >= len(self.pooled.anatomy.structures)
        places = self.maps + is_learnt * (fold + 1) * self.finder_count
        extents = np.stack([self.features[row].arrays["extents"][places] for row in test])
        return np.stack([scores, extents * (self.maps != NOWHERE)], axis=2)

    def finish(self, rows: np.ndarray, outputs: np.ndarray) -> FittedReader:
        fits = [fit_rising_logistic(outputs[:, at], truth) for at, truth in enumerate(self.truth.T)]
        scale, extent_weights, bias = np.transpose(fits)
        weights = fit_ridge(self.vectors, self.truth) * scale
        weights[-1] += bias
        pooled = replace(self.pooled, finders=self.pooled.finders[:, : self.finder_count])
        reader = BackboneReader(pooled, weights, self.maps, extent_weights)
        shares = expit(scale * outputs[..., 0] + extent_weights * outputs[..., 1] + bias)
        return FittedReader(reader, shares, np.stack([reader.appearance(item) for item in self.features]))


def _maps(anatomy: Anatomy, concepts: Sequence[Variable], outlined: list[str]) -> np.ndarray:
    maps = []
    for concept in concepts:
        own = anatomy.structure_of(concept.name)
        if concept.name in outlined:
            own = len(anatomy.structures) + outlined.index(concept.name)
        maps += [NOWHERE if own is None or degree(level) == 0 else own for level in concept.levels or [""]]
    return np.array(maps)


def _finders(anatomy: Anatomy, names: list[str], cohort: Cohort, folds: list[Fold], runner: Runner) -> np.ndarray:
    """(feature and bias, finder): one for each name from all cases, and then the same from each fold's."""
    chosen: set[int] = set()
    for name in names:
        drawn = [row for row, case in enumerate(cohort.cases) if find_concept(name, list(case.image.outlines))]
        absent = [row for row, case in enumerate(cohort.cases) if knows_outline(case, name) and row not in drawn]
        for rows, most in ((drawn, _MOST_OUTLINED), (absent, min(_MOST_ABSENT, len(drawn)))):
            chosen.update(np.random.default_rng(0).permutation(rows)[:most].tolist())
    rows = sorted(chosen)
    samples = list(
        all_usable(runner.map_cases(partial(_sample, anatomy, names), cohort.take(rows).cases, "Reading outlines"))
    )
    cells, shares = (np.concatenate([sample.arrays[part] for sample in samples]) for part in ("cells", "shares"))
    owners = np.repeat(rows, [len(sample.arrays["cells"]) for sample in samples])
    finders = []
    for fitted in (np.array(rows), *(fitted for fitted, _ in folds)):
        for own in shares.T:
            used = np.isin(owners, fitted) & ~np.isnan(own)
            finders.append(fit_finder(cells[used].astype(np.float32), own[used]))
    return np.column_stack(finders).astype(np.float32)


def _sample(anatomy: Anatomy, names: Sequence[str], case: Case) -> Features:
    """Some cells within the lesion, each with its share in each concept's outline; NaN where that is unknown."""
    subject = Subject(case)
    outlines = [subject.outline(name) for name in names]
    masks = [None if mask is None else mask_at_working_size(mask) for mask in outlines]
    cells = []
    shares = []
    for cut in anatomy.feature_maps(subject, None):
        inside = cut.region.ravel() >= cut.region.max() / 2
        cells.append(cut.cells()[inside])
        shares.append(
            [np.zeros(inside.sum()) if mask is None else cut.share_of(mask).ravel()[inside] for mask in masks]
        )
    known = np.where([knows_outline(case, name) for name in names], 1, np.nan)
    kept = np.random.default_rng(0).permutation(sum(map(len, cells)))[:_CELLS_A_CASE]
    return Features(
        {"cells": np.concatenate(cells)[kept].astype(np.float16), "shares": np.hstack(shares).T[kept] * known}
    )
