"""Training a concept classifier."""

import hashlib
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from pellucid.concepts.checkpoints import Checkpoints, Record
from pellucid.concepts.classifier import ConceptClassifier
from pellucid.concepts.facts import gather_facts
from pellucid.concepts.head import calibrate_concepts, calibrate_linear_layer, fit_linear_layer
from pellucid.concepts.network import ConceptNetwork, Reading
from pellucid.concepts.phrases import glove_vectors, sentence_vectors
from pellucid.concepts.seeing import Eyes
from pellucid.concepts.segmentation.segmenter import load_segmenter
from pellucid.concepts.settings import PRESETS, Masking, Settings
from pellucid.concepts.sources import FrozenFeatures, Squares, work_folder
from pellucid.concepts.training import Lesson, Stage, Trainer, read_rows
from pellucid.concepts.views import ALL_VIEWS
from pellucid.core.cases import Cohort
from pellucid.core.errors import InputError
from pellucid.core.runner import Runner
from pellucid.evaluation.familiarity import fit_familiarity
from pellucid.evaluation.splits import grouped_folds, validation_fold

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Trained:
    network: ConceptNetwork
    held: np.ndarray
    reading: Reading  # of the held rows, each by an encoder that was not fitted to it
    vectors: np.ndarray
    history: list[Record]


@dataclass(frozen=True)
class ConceptLearner:
    settings: Settings = field(default_factory=lambda: PRESETS["default"])
    word_vectors: Path | None = None
    segmenter: Path | None = None  # the shipped one by default
    seed: int = 0
    sensitivity: float | None = None
    pretrained: bool = True

    @property
    def black_box(self) -> bool:
        return False

    def eyes(self) -> Eyes:
        design = self.settings.design
        segmenter = None if design.masking is Masking.GIVEN else load_segmenter(self.segmenter)
        return Eyes(design, segmenter, self.pretrained)

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        deque(self.eyes().measure(cohort.cases, ALL_VIEWS, runner), maxlen=0)

    def fit(self, cohort: Cohort, runner: Runner) -> ConceptClassifier:
        if not cohort.concepts:
            raise InputError("The concept method needs concept labels. Add 'concept:NAME' columns to the sheet.")
        folds, phrases, eyes = grouped_folds(cohort, _FOLDS, self.seed), self._phrases(cohort), self.eyes()
        frozen = FrozenFeatures(eyes, cohort.cases, runner)
        checkpoints = Checkpoints(work_folder(runner), self._run_name(cohort, frozen, phrases))
        lesson = Lesson(self.settings, cohort, phrases, self.seed, checkpoints, runner)
        design = self.settings.design
        if design.bounded and not any(self.settings.schedule.epochs[1:]):
            trained = _cross_fitted(lesson, eyes, frozen)
        else:
            trained = _in_stages(lesson, eyes, frozen)
        network, held = trained.network.cpu().requires_grad_(False), cohort.take(trained.held)
        calibrate_concepts(network, trained.reading.pooled.numpy(), held.concept_targets)
        reading = network.read(trained.reading.maps, trained.reading.pooled)
        values = reading.values.double().numpy()
        if design.bounded:
            rule = fit_linear_layer(
                network, values, held, self.settings.losses.balance_classes, self.seed, self.sensitivity
            )
        else:
            rule = calibrate_linear_layer(network, values, held, self.sensitivity)
        checkpoints.discard()
        facts = gather_facts(reading, held, design.bounded)
        return ConceptClassifier(eyes, network, rule, facts, fit_familiarity(trained.vectors, folds), trained.history)

    def _phrases(self, cohort: Cohort) -> np.ndarray:
        if self.word_vectors is not None:
            return glove_vectors(cohort.concepts, self.word_vectors)
        if self.settings.losses.semantic or self.settings.losses.counter:
            return sentence_vectors(cohort.concepts)
        return np.eye(len(cohort.concepts), dtype=np.float32)

    def _run_name(self, cohort: Cohort, frozen: FrozenFeatures, phrases: np.ndarray) -> str:
        digest = hashlib.sha256(f"{self.settings} {self.seed} {[case.split for case in cohort.cases]}".encode())
        for array in (cohort.targets, cohort.groups, cohort.concept_targets, frozen.vectors, frozen.lesions, phrases):
            digest.update(array.tobytes())
        return digest.hexdigest()[:32]


def _cross_fitted(lesson: Lesson, eyes: Eyes, frozen: FrozenFeatures) -> Trained:
    """On a frozen backbone a fit takes seconds, so every case serves both for fitting and as a held-out case."""
    folds, nobody = grouped_folds(lesson.cohort, _FOLDS, lesson.seed), np.empty(0, dtype=np.int64)
    readings = []
    for number, (fitted, held) in enumerate(folds, start=1):
        trainer = Trainer(lesson, eyes, frozen, (fitted, nobody), f"fold {number} ")
        trainer.run(Stage.ENCODER, frozen)
        readings.append(read_rows(trainer.network, frozen, held, eyes.design.views))
    trainer = Trainer(lesson, eyes, frozen, (np.arange(len(lesson.cohort)), nobody))
    trainer.run(Stage.ENCODER, frozen)
    reading = Reading(*map(torch.cat, zip(*readings, strict=True)))
    return Trained(
        trainer.network, np.concatenate([held for _, held in folds]), reading, frozen.vectors, trainer.history
    )


def _in_stages(lesson: Lesson, eyes: Eyes, frozen: FrozenFeatures) -> Trained:
    cases, runner = lesson.cohort.cases, lesson.runner
    trainer = Trainer(lesson, eyes, frozen, validation_fold(lesson.cohort, lesson.seed))
    trainer.run(Stage.ENCODER, frozen)
    if lesson.settings.schedule.epochs[Stage.WHOLE]:
        trainer.run(Stage.WHOLE, Squares(eyes, cases, runner))
        eyes.rename()
        # No later run will have these weights, so their features stay out of the cache.
        frozen = FrozenFeatures(eyes, cases, runner, cached=False)
    trainer.run(Stage.CLASSIFIER, frozen)
    reading = read_rows(trainer.network, frozen, trainer.held, eyes.design.views)
    return Trained(trainer.network, trainer.held, reading, frozen.vectors, trainer.history)
