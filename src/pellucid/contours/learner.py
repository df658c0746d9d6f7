"""Training a contour classifier."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from pellucid.contours.classifier import ContourClassifier
from pellucid.contours.extraction import Extracted, Extraction, Region
from pellucid.contours.fitting import Candidates, dense_heads, fit_head, sparse_heads, tree_heads
from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError, UsageError
from pellucid.core.runner import Runner, all_usable
from pellucid.evaluation.calibration import calibrate, usual_ranges
from pellucid.evaluation.familiarity import fit_familiarity
from pellucid.evaluation.splits import grouped_folds

_INNER_FOLDS = 5


@dataclass(frozen=True)
class ContourLearner:
    extraction: Extraction = field(default_factory=Extraction)
    head: str = "linear"
    seed: int = 0
    sensitivity: float | None = None

    def __post_init__(self) -> None:
        if self.head not in ("linear", "tree"):
            raise UsageError(f"--head is '{self.head}'. Choose linear or tree.")

    @property
    def black_box(self) -> bool:
        return False

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        deque(self.extraction.extract(cohort.cases, runner), maxlen=0)

    def fit(self, cohort: Cohort, runner: Runner) -> ContourClassifier:
        folds, targets = grouped_folds(cohort, _INNER_FOLDS, self.seed), cohort.targets
        extracted = comparable_features(self.extraction, cohort.cases, runner)
        features = np.stack([item.values for item in extracted])
        plainness = np.array([feature.plainness for feature in self.extraction.features.catalogue(extracted[0].scale)])
        linear: Candidates = dense_heads if self.extraction.preset == "paper" else partial(sparse_heads, plainness)
        head, scaling, out_of_fold = fit_head(tree_heads if self.head == "tree" else linear, features, targets, folds)
        calibration, rule = calibrate(out_of_fold, targets, cohort.classes, self.sensitivity)
        regions = {item.region for item in extracted}
        return ContourClassifier(
            extraction=replace(self.extraction, region=Region.LUNGS if len(regions) > 1 else regions.pop()),
            scale=extracted[0].scale,
            one_slice=all(item.depth == 1 for item in extracted),
            coloured=any(item.coloured for item in extracted),
            scaling=scaling,
            head=head.calibrated(calibration),
            rule=rule,
            usual=usual_ranges(features, targets),
            familiarity=fit_familiarity(scaling.apply(features), folds),
        )


def comparable_features(extraction: Extraction, cases: Sequence[Case], runner: Runner) -> list[Extracted]:
    """Every case's features, refused where a difference in how they were read could pass for a class."""
    extracted = list(all_usable(extraction.extract(cases, runner)))
    _require_one_kind(
        cases,
        [f"hold {item.scale}" for item in extracted],
        "Convert them to one form, or say what they hold with --intensity or --spacing.",
    )
    _require_one_kind(
        cases,
        ["are read whole" if item.region is Region.WHOLE else "have a mask or lungs" for item in extracted],
        "Give every case a mask, or read them all whole with --region whole.",
    )
    return extracted


def _require_one_kind(cases: Sequence[Case], kinds: list[str], remedy: str) -> None:
    counts = Counter(kinds)
    if len(counts) > 1:
        listed = "; ".join(f"{count} {kind}, such as {cases[kinds.index(kind)].path}" for kind, count in counts.items())
        raise InputError(f"The cases are not alike: {listed}. {remedy}")
