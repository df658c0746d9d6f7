"""Training a reader of concepts in photographs."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from pellucid.core.cases import Cohort
from pellucid.core.coding import decoded, encoded
from pellucid.core.errors import UsageError
from pellucid.core.variables import Kind, Variable
from pellucid.evidence.concepts.photos.extractor import Extractor
from pellucid.evidence.concepts.photos.feeds import FrozenFeatures, Squares
from pellucid.evidence.concepts.photos.finishing import calibrate_concepts, usual_peaks, with_mean_ends
from pellucid.evidence.concepts.photos.network import Response
from pellucid.evidence.concepts.photos.phrases import glove_vectors, sentence_vectors
from pellucid.evidence.concepts.photos.settings import Masking, Settings, network_settings
from pellucid.evidence.concepts.photos.source import PhotoConcepts
from pellucid.evidence.concepts.photos.training import Stage, Trainer, TrainingSetup, read_rows
from pellucid.evidence.concepts.variables import concept_variables, graded_columns, with_reliability
from pellucid.evidence.source import Fitted, Layer, SourceLearner
from pellucid.networks.checkpoints import Checkpoints
from pellucid.networks.segmentation.segmenter import load_segmenter
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.validation.familiarity import fit_familiarity
from pellucid.validation.folds import Fold, validation_fold


@dataclass(frozen=True, eq=False)
class _Trained:
    trainer: Trainer
    held: np.ndarray
    response: Response  # to the held rows, each by an encoder that was not fitted to it
    vectors: np.ndarray


@dataclass(frozen=True)
class PhotoConceptLearner(SourceLearner):
    settings: Settings
    word_vectors: Path | None = None
    segmenter: Path | None = None  # the shipped one by default
    seed: int = 0
    pretrained: bool = True
    options = ("backbone", "masking", "epochs", "losses", "word_vectors", "segmenter")

    @classmethod
    def of(cls, asked: Training) -> "PhotoConceptLearner":
        return cls(network_settings(asked), asked.word_vectors, asked.segmenter, asked.seed)

    def extractor(self) -> Extractor:
        design = self.settings.design
        segmenter = None if design.masking is Masking.GIVEN else load_segmenter(self.segmenter)
        return Extractor(design, segmenter, self.pretrained)

    def fit(self, cohort: Cohort, folds: list[Fold], runner: Runner) -> Fitted:
        variables, bounded = concept_variables(cohort, "lesion"), self.settings.design.bounded
        for variable in (variable for variable in variables if not bounded and variable.kind is not Kind.YES_NO):
            raise UsageError(
                f"The concept paper has yes/no concepts only, and '{variable.name}' is not. Leave --preset out."
            )
        truth, phrases, extractor = encoded(variables, cohort), self._phrases(variables), self.extractor()
        frozen = FrozenFeatures(extractor, cohort.cases, runner)
        checkpoints = Checkpoints(runner.work_folder, self._run_name(cohort, truth, frozen, phrases))
        setup = TrainingSetup(self.settings, cohort, truth, phrases, self.seed, checkpoints, runner)
        if bounded and not any(self.settings.schedule.epochs[1:]):
            trained = _cross_fitted(setup, extractor, frozen, folds)
        else:
            trained = _in_stages(setup, extractor, frozen)
        checkpoints.discard()
        network, truth = trained.trainer.network.cpu().requires_grad_(False), truth[trained.held]
        maps, pooled = trained.response.maps, trained.response.pooled
        calibrate_concepts(network, pooled.numpy(), truth, graded_columns(variables))
        values, layer = network.read(maps, pooled).values.double().numpy(), None
        variables = with_reliability(variables, truth, network.read(maps, pooled).concept_logits.sigmoid().numpy())
        if bounded:
            values = decoded(variables, values)
        else:
            variables = with_mean_ends(variables, values, truth)
            weights, bias = (part.detach().cpu().double().numpy() for part in trained.trainer.classifier.parameters())
            layer = Layer(weights.T, bias)
        familiarity = fit_familiarity(trained.vectors, folds)
        source = PhotoConcepts(
            extractor, network, variables, usual_peaks(maps, truth), familiarity, trained.trainer.history
        )
        return Fitted(source, values, trained.held, layer, read_whole=not bounded)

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


def _cross_fitted(setup: TrainingSetup, extractor: Extractor, frozen: FrozenFeatures, folds: list[Fold]) -> _Trained:
    """On a frozen backbone a fit takes seconds, so every case serves both for fitting and as a held-out case."""
    everyone, nobody, responses = np.arange(len(setup.cohort)), np.empty(0, dtype=np.int64), []
    for number, (fitted, held) in enumerate(folds, start=1):
        trainer = Trainer(setup, extractor, frozen, (fitted, nobody), f"fold {number} ")
        trainer.run(Stage.ENCODER, frozen)
        responses.append(read_rows(trainer.network, frozen, held, extractor.design.views))
    trainer = Trainer(setup, extractor, frozen, (everyone, nobody))
    trainer.run(Stage.ENCODER, frozen)
    order = np.argsort(np.concatenate([held for _, held in folds]))
    response = Response(*(torch.cat(parts)[order] for parts in zip(*responses, strict=True)))
    return _Trained(trainer, everyone, response, frozen.vectors)


def _in_stages(setup: TrainingSetup, extractor: Extractor, frozen: FrozenFeatures) -> _Trained:
    cases, runner = setup.cohort.cases, setup.runner
    trainer = Trainer(setup, extractor, frozen, validation_fold(setup.cohort, setup.seed))
    trainer.run(Stage.ENCODER, frozen)
    if setup.settings.schedule.epochs[Stage.WHOLE]:
        trainer.run(Stage.WHOLE, Squares(extractor, cases, runner))
        extractor.rename()
        # No later run will have these weights, so their features stay out of the cache.
        frozen = FrozenFeatures(extractor, cases, runner, cached=False)
    trainer.run(Stage.CLASSIFIER, frozen)
    response = read_rows(trainer.network, frozen, trainer.held, extractor.design.views)
    return _Trained(trainer, trainer.held, response, frozen.vectors)
