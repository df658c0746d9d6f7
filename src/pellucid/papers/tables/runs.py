"""One training run of either paper, and all that any table needs from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np

from pellucid.anatomy.catalogue import OTHER, anatomy_named
from pellucid.core.cases import Cohort, Split
from pellucid.core.errors import UsageError
from pellucid.evidence.concepts.source import Concepts
from pellucid.evidence.domain import Domain
from pellucid.evidence.registry import Request
from pellucid.model.planning import plan_model
from pellucid.outcomes.classes import Classes
from pellucid.papers.baselines.catalogue import Baselines
from pellucid.runtime.runner import Runner, all_usable
from pellucid.settings.parsers import grid_size
from pellucid.settings.training import Training
from pellucid.validation.crossing import Learner, Predictor
from pellucid.validation.folds import grouped_folds
from pellucid.validation.metrics import Predictions, measure

Result = Mapping[str, Any]
_MASKING = {"raw": "none", "segmenter": "segmenter", "manual": "given"}
_LOSSES = {"u": "uniqueness", "m": "mapping", "c": "coherence"}
_TEST_SHARE = 10
# The papers' own data. Their tables count decisions alone, so no image is checked.
_SKIN = Domain(anatomy_named("skin"))
_WHOLE_SCANS = Domain(OTHER)


class Run(Protocol):
    @property
    def data(self) -> str: ...

    @property
    def schedule(self) -> str: ...

    def execute(self, cohort: Cohort, runner: Runner) -> Result: ...


def _scores(classifier: Predictor, cohort: Cohort, runner: Runner) -> dict[str, Any]:
    figures = measure(Predictions.of(list(all_usable(classifier.predict(cohort.cases, runner))), cohort.targets))
    return {name: None if np.isnan(value) else float(value) for name, value in figures.items()}


@dataclass(frozen=True)
class SkinRun:
    """`losses` are those beside classification, by the paper's letters; None is the black box."""

    data: str
    input: str
    backbone: str
    losses: str | None
    gamma: float
    seed: int
    epochs: tuple[int, int, int]
    baseline_epochs: int
    word_vectors: Path | None

    @property
    def schedule(self) -> str:
        if self.losses is None:
            return f"tuned for up to {self.baseline_epochs} epochs" if self.baseline_epochs else "frozen backbone"
        return f"up to {'/'.join(map(str, self.epochs))} epochs" + ("" if self.epochs[1] else ", frozen backbone")

    def execute(self, cohort: Cohort, runner: Runner) -> Result:
        from pellucid.papers.tables.concept_measures import paper_measures

        if self.input == "manual" and not all(case.mask for case in cohort.cases):
            raise UsageError("Derm7pt has no manual masks. Give your own with --masks.")
        off = {name: 0.0 for letter, name in _LOSSES.items() if letter not in (self.losses or "")}
        ours = Training(
            evidence=("concepts",),
            preset="paper",
            seed=self.seed,
            backbone=(self.backbone,),
            masking=_MASKING[self.input],
            epochs=self.epochs,
            losses={"coherence": self.gamma, **off},
            word_vectors=self.word_vectors,
        )
        training = cohort.where(Split.TRAIN, Split.VALIDATION)
        test = cohort.where(Split.TEST)
        if self.losses is None:
            return _scores(
                _at_even_odds(
                    Baselines(ours, _SKIN, photographs=True, outcome=Classes(), epochs=self.baseline_epochs)
                    .named("cnn")
                    .fit(training, runner)
                ),
                test,
                runner,
            )
        classifier = plan_model([(Request(ours, training, _SKIN.anatomy, pictures=True), _SKIN)], Classes()).fit(
            training, runner
        )
        validation = _scores(classifier, cohort.where(Split.VALIDATION), runner)
        return {
            **_scores(classifier, test, runner),
            "validation_accuracy": validation["accuracy"],
            **paper_measures(cast(Concepts, classifier.sources[0]), cohort.where(Split.TRAIN), test, runner),
        }


def _at_even_odds(classifier: Any) -> Predictor:
    """The concept paper's tables count the likelier class, where our threshold would balance the errors."""
    return cast(Predictor, replace(classifier, rule=replace(classifier.rule, threshold=0.0)))


@dataclass(frozen=True)
class ScanRun:
    column: str
    size: str
    seed: int
    baseline_epochs: int
    data: str = "scans"

    @property
    def schedule(self) -> str:
        return f"tuned for up to {self.baseline_epochs} epochs" if "3d" in self.column else ""

    def execute(self, cohort: Cohort, runner: Runner) -> Result:
        """On the sheet's own test rows or else, as in the paper, on a tenth of the patients."""
        training = cohort.where(Split.TRAIN, Split.VALIDATION, None)
        test = cohort.where(Split.TEST)
        if not test.cases:
            training, test = map(cohort.take, grouped_folds(cohort, _TEST_SHARE, self.seed)[0])
        head = "tree" if self.column == "hc1-tree" else "linear"
        size = grid_size(self.size)
        ours = Training(evidence=("contours",), preset="paper", size=size, seed=self.seed, head=head)
        learner: Learner[Predictor] = plan_model(
            [(Request(ours, training, OTHER, pictures=False), _WHOLE_SCANS)], Classes()
        )
        if not self.column.startswith("hc1"):
            learner = Baselines(ours, _WHOLE_SCANS, False, Classes(), size=size, epochs=self.baseline_epochs).named(
                self.column
            )
        return _scores(learner.fit(training, runner), test, runner)
