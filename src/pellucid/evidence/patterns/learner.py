"""Finding patterns, anew in each fold."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.threads import in_threads, through_threads
from pellucid.evidence.patches.codebook import Codebook, cluster, fit_codebook, memberships, unit
from pellucid.evidence.patches.cuts import PATCH
from pellucid.evidence.patches.features import PatchFeatures, weights_in
from pellucid.evidence.patches.rejection import kept_weights
from pellucid.evidence.patterns.screening import SURELY_KEPT, is_background, is_twin, kept_in_transplants, likeness
from pellucid.evidence.patterns.source import Pattern, Patterns, percents
from pellucid.evidence.registry import Response
from pellucid.evidence.source import Fitted, SourceLearner
from pellucid.runtime.disk_array import DiskArray
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features, Runner
from pellucid.validation.folds import Fold

_OTHER_SEEDS = 2
_MOST_OFFERED = 20
_SCREENED = 300  # cases


@dataclass(frozen=True, eq=False)
class PatternLearner(SourceLearner):
    options = ("resolution",)

    features: PatchFeatures
    seed: int
    in_reserve: bool = False
    revised: Patterns | None = None  # these stand, and only the folds' patterns are found again
    response: Response | None = None

    @property
    def extractor(self) -> Extractor:
        return self.features.extractor

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        """Every fold starts from one codebook, which knows no label, so its patterns match the final ones."""
        response = self.response(cohort) if self.response else None
        targets = cohort.targets if response is None else response
        if self.revised:
            training = _Training.of(self.features, self.revised.codebook, cohort, targets, self.revised.seed, runner)
            source = self.revised
        else:
            codebook, sample = fit_codebook(self.features, cohort.cases, self.seed, runner)
            training = _Training.of(self.features, codebook, cohort, targets, self.seed, runner)
            source = self._found(training, codebook, sample, runner)
        by_fold = training.tuned([(source.codebook.centres, train) for train, _ in folds])
        final, *others = np.log1p(
            100 * training.shares([source.centres, *(one for one, _ in by_fold)], source.rejected)
        )
        held_out = np.empty_like(final)
        scores = np.empty((len(cohort), by_fold[0][1].shape[1]))
        for found, (_, weights), (train, test) in zip(others, by_fold, folds, strict=True):
            scores[test] = (found[test] - found[train].mean(axis=0)) @ weights
            values = found[:, _matching(final[train], found[train])]
            # A fold's pattern may be a little wider or narrower than the final one.
            standard = (values[test] - values[train].mean(axis=0)) / (values[train].std(axis=0) + 1e-3)
            held_out[test] = standard * (final[train].std(axis=0) + 1e-3) + final[train].mean(axis=0)
        return Fitted(
            source, percents(np.clip(np.expm1(held_out) / 100, 0, 1), source.read_patterns), own_scores=scores
        )

    def _found(self, training: _Training, codebook: Codebook, sample: np.ndarray, runner: Runner) -> Patterns:
        starts = [codebook.centres, *(cluster(sample, self.seed + 1 + step) for step in range(_OTHER_SEEDS))]
        everyone = np.arange(len(training.cohort))
        (centres, weights), *others = training.tuned([(start, everyone) for start in starts])
        steadiness = np.mean([likeness(sample, centres, other).max(axis=1) for other, _ in others], axis=0)
        order = np.argsort(-np.linalg.norm(weights, axis=1), kind="stable")
        is_unfit = training.background(centres) | is_twin(sample, centres, order)
        tested = order[~is_unfit[order]][:_MOST_OFFERED].tolist()
        source = Patterns(self.features, codebook, centres, (), self.seed)
        (shares,) = training.shares([centres], ())
        trials = kept_in_transplants(self.features, source.belonging, training.cohort.cases, shares, tested, runner)
        passed = [
            (centre, float(np.median(kept)))
            for centre, kept in zip(tested, trials, strict=True)
            if np.quantile(kept, 0.25) >= SURELY_KEPT
        ]
        patterns = (
            Pattern(number, centre, share, float(steadiness[centre]))
            for number, (centre, share) in enumerate(passed, start=1)
        )
        return replace(source, patterns=tuple(patterns))


def _matching(final: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """For each final centre, the fold's that took on its role. Both arrays are (case, centre)."""
    from scipy.optimize import linear_sum_assignment

    correlations = unit((final - final.mean(axis=0)).T) @ unit((fold - fold.mean(axis=0)).T).T
    return linear_sum_assignment(correlations, maximize=True)[1]


@dataclass(frozen=True, eq=False)
class _Training:
    """A cohort's embedded patches, on disk."""

    cohort: Cohort
    targets: np.ndarray
    embedded: DiskArray
    digest: str  # of `embedded`
    insides: list[np.ndarray]
    seed: int
    runner: Runner

    @classmethod
    def of(
        cls, patches: PatchFeatures, codebook: Codebook, cohort: Cohort, targets: np.ndarray, seed: int, runner: Runner
    ) -> _Training:
        found = list(extract_all(patches.extractor, cohort.cases, runner))

        def padded(row: int) -> np.ndarray:
            own = np.column_stack([codebook.embed(found[row]), weights_in(found[row])]).astype(np.float16)
            return np.pad(own, ((0, (patches.side // PATCH) ** 2 - len(own)), (0, 0)))

        embedded = DiskArray(runner.work_folder)
        digest = hashlib.sha256()
        for case in through_threads(padded, range(len(found)), runner.jobs):
            embedded.extend(case[None])
            digest.update(case.tobytes())
        insides = [item.arrays["inside"] for item in found]
        return cls(cohort, targets, embedded, digest.hexdigest(), insides, seed, runner)

    def tuned(self, runs: Sequence[tuple[np.ndarray, np.ndarray]]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each run has the centres to start from, and the rows to learn from."""
        found = in_threads(lambda run: self._tuned(*run), runs, self.runner.jobs)
        return [(item.arrays["centres"], item.arrays["weights"]) for item in found]

    def _tuned(self, start: np.ndarray, rows: np.ndarray) -> Features:
        """Through the cache, so that another head or threshold does not tune again."""
        from pellucid.evidence.patterns.tuning import PRECISION, tune

        def work() -> Features:
            centres, weights = tune(start, self.background(start), self.embedded, rows, self.targets, self.seed)
            return Features({"centres": centres, "weights": weights})

        settings = f"tuned {PRECISION} {self.seed} {start.tolist()} {rows.tolist()} {self.targets.tolist()}"
        return self.runner.cached(self.digest, settings, work)

    def background(self, centres: np.ndarray) -> np.ndarray:
        rows = range(0, len(self.insides), 1 + len(self.insides) // _SCREENED)
        belongings = [memberships(self._patches(row), centres) for row in rows]
        return is_background([self.insides[row] for row in rows], belongings)

    def shares(self, sets: Sequence[np.ndarray], rejected: Sequence[int]) -> np.ndarray:
        """(set, case, centre) for sets of centres. The first set's `rejected` ones say which places are dropped."""
        stacked = np.stack(sets)

        def of_case(row: int) -> np.ndarray:
            belongings = memberships(self._patches(row), stacked)
            return kept_weights(self.insides[row], belongings[0], rejected) @ belongings

        return np.stack(in_threads(of_case, range(len(self.insides)), self.runner.jobs), axis=1)

    def _patches(self, row: int) -> np.ndarray:
        return self.embedded.take([row])[0, : self.insides[row].size, :-1].astype(np.float32)
