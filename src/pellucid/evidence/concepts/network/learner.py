"""Setting up the concept paper's network, and finishing it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import expit

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.cases import Cohort
from pellucid.core.coding import encoded
from pellucid.core.errors import UsageError
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.concepts.network.feeds import FrozenFeatures, Squares
from pellucid.evidence.concepts.network.finishing import calibrate_concepts, usual_peaks
from pellucid.evidence.concepts.network.phrases import glove_vectors, sentence_vectors
from pellucid.evidence.concepts.network.reader import NetworkReader
from pellucid.evidence.concepts.network.settings import Masking, Settings, network_settings
from pellucid.evidence.concepts.network.training import Stage, Trainer, TrainingSetup, read_rows
from pellucid.evidence.concepts.network.trunk import Trunk
from pellucid.evidence.concepts.reader import FittedReader, ReaderSettings, ReaderTraining
from pellucid.evidence.concepts.variables import graded_columns
from pellucid.evidence.source import Layer
from pellucid.networks.checkpoints import Checkpoints
from pellucid.networks.segmentation.segmenter import load_segmenter
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.validation.folds import Fold, validation_fold


@dataclass(frozen=True)
class NetworkSettings(ReaderSettings):
    options = ("backbone", "masking", "epochs", "losses", "word_vectors", "segmenter")

    settings: Settings
    word_vectors: Path | None = None
    segmenter: Path | None = None
    seed: int = 0
    pretrained: bool = True

    @classmethod
    def of(cls, asked: Training, anatomy: Anatomy) -> NetworkSettings:
        segmenter = asked.segmenter or anatomy.segmenter
        return cls(network_settings(asked, anatomy), asked.word_vectors, segmenter, asked.seed)

    def trunk(self) -> Trunk:
        design = self.settings.design
        segmenter = load_segmenter(self.segmenter) if self.segmenter and design.masking is not Masking.GIVEN else None
        return Trunk(design, segmenter, self.pretrained)

    def start(self, cohort: Cohort, concepts: Sequence[Variable], folds: list[Fold], runner: Runner) -> ReaderTraining:
        bounded = self.settings.design.bounded
        for concept in concepts:
            if not bounded and concept.kind is not Kind.YES_NO:
                raise UsageError(
                    f"The concept paper has yes/no concepts only, and '{concept.name}' is not. Leave --preset out."
                )
        truth = encoded(concepts, cohort)
        phrases = self._phrases(concepts)
        trunk = self.trunk()
        frozen = FrozenFeatures(trunk, cohort.cases, runner)
        checkpoints = Checkpoints(runner.work_folder, self._run_name(cohort, truth, frozen, phrases))
        setup = TrainingSetup(self.settings, cohort, truth, phrases, self.seed, checkpoints, runner)
        # On a frozen backbone a fit takes seconds, so every case serves both for fitting and as a held-out case.
        in_stages = not bounded or any(self.settings.schedule.epochs[1:])
        folds = [validation_fold(cohort, self.seed)] if in_stages else folds
        return _Training(setup, trunk, frozen, graded_columns(concepts), in_stages, folds)

    def _phrases(self, variables: Sequence[Variable]) -> np.ndarray:
        names = tuple(
            f"{level} {variable.name}".strip() for variable in variables for level in variable.levels or ("",)
        )
        if self.word_vectors is not None:
            return glove_vectors(names, self.word_vectors)
        if self.settings.losses.semantic or self.settings.losses.counter:
            return sentence_vectors(names)
        return np.eye(len(names), dtype=np.float32)

    def _run_name(self, cohort: Cohort, truth: np.ndarray, frozen: FrozenFeatures, phrases: np.ndarray) -> str:
        digest = hashlib.sha256(f"{self.settings} {self.seed} {[case.split for case in cohort.cases]}".encode())
        for array in (cohort.targets, cohort.groups, truth, frozen.vectors, frozen.lesions, phrases):
            digest.update(array.tobytes())
        return digest.hexdigest()[:32]


@dataclass(eq=False)
class _Training(ReaderTraining):
    setup: TrainingSetup
    trunk: Trunk
    frozen: FrozenFeatures
    graded: np.ndarray
    in_stages: bool  # so there is one fold, whose network is the final one
    folds: list[Fold]
    trainer: Trainer = field(init=False)

    def held_out(self, fold: int, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        """(case, output, 2): each map's pooled value, and its peak."""
        if self.in_stages:
            self._train_in_stages((train, test))
        else:
            self._train_encoder(train, f"fold {fold + 1} ")
        response = read_rows(self.trainer.network, self.frozen, test, self.trunk.design.views)
        return np.stack([response.pooled, response.maps.amax((2, 3))], axis=2)

    def finish(self, rows: np.ndarray, outputs: np.ndarray) -> FittedReader:
        if not self.in_stages:
            self._train_encoder(rows, "")
        self.setup.checkpoints.discard()
        network = self.trainer.network.cpu().requires_grad_(False)
        truth = self.setup.truth[rows]
        pooled, peaks = outputs.transpose(2, 0, 1)
        calibrate_concepts(network, pooled, truth, self.graded)
        shares = expit(network.scale.numpy() * pooled + network.offset.numpy())
        reader = NetworkReader(self.trunk, network, usual_peaks(peaks, truth), self.trainer.history)
        if network.bounded:
            return FittedReader(reader, shares, self.frozen.vectors)
        weights, bias = (part.detach().cpu().double().numpy() for part in self.trainer.classifier.parameters())
        return FittedReader(reader, shares, self.frozen.vectors, pooled.astype(float), Layer(weights.T, bias))

    def _train_encoder(self, rows: np.ndarray, name: str) -> None:
        self.trainer = Trainer(self.setup, self.trunk, self.frozen, (rows, rows[:0]), name)
        self.trainer.run(Stage.ENCODER, self.frozen)

    def _train_in_stages(self, fold: Fold) -> None:
        cases = self.setup.cohort.cases
        self.trainer = Trainer(self.setup, self.trunk, self.frozen, fold)
        self.trainer.run(Stage.ENCODER, self.frozen)
        if self.setup.settings.schedule.epochs[Stage.WHOLE]:
            self.trainer.run(Stage.WHOLE, Squares(self.trunk, cases, self.setup.runner))
            self.trunk.rename()
            # No later run will have these weights, so their features stay out of the cache.
            self.frozen = FrozenFeatures(self.trunk, cases, self.setup.runner, cached=False)
        self.trainer.run(Stage.CLASSIFIER, self.frozen)
