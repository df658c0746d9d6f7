"""Black boxes that are trained end to end."""

import hashlib
import math
import time
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pellucid.core.cases import Cohort
from pellucid.networks.checkpoints import Checkpoints, Record
from pellucid.networks.devices import mixed_precision, resolve_device
from pellucid.networks.epochs import Epochs, batches
from pellucid.networks.tensors import load_weights, weights_of
from pellucid.networks.views import ALL_VIEWS, viewed
from pellucid.papers.baselines.estimators import averaged, standard_logistic
from pellucid.papers.baselines.inputs import Input
from pellucid.papers.baselines.networks import Encoder, FrozenNetwork, TunedNetwork
from pellucid.papers.baselines.vectors import Estimator, Featurizer, Scorer, VectorClassifier
from pellucid.runtime.disk_array import DiskArray
from pellucid.runtime.runner import Runner, all_usable
from pellucid.validation.calibration import calibrate, check_positives
from pellucid.validation.folds import Fold, validation_fold
from pellucid.validation.metrics import Predictions

# The contour paper's schedule.
FIRST_RATE = 1e-4
LEAST_RATE = 1e-7
PLATEAU_EPOCHS = 3
_PATIENCE = 10
_PIXELS_PER_BATCH = 16 * 224**2


def plateau_rate(accuracies: list[float]) -> float:
    """Halved for every three epochs in a row in which validation accuracy has not improved."""
    rate = FIRST_RATE
    best = -1.0
    waited = 0
    for accuracy in accuracies:
        best, waited = (accuracy, 0) if accuracy > best else (best, waited + 1)
        if waited == PLATEAU_EPOCHS:
            rate = max(rate / 2, LEAST_RATE)
            waited = 0
    return rate


@dataclass(frozen=True, eq=False)
class _OwnLayer:
    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return averaged(features) @ self.weights.T + self.bias


@dataclass(frozen=True)
class EndToEndLearner:
    """With an `estimator`, that takes the place of the network's last layer once the network is trained."""

    backbone: str
    source: Input
    inflated: bool
    epochs: int
    estimator: Estimator | None = None
    seed: int = 0
    sensitivity: float | None = None

    @property
    def black_box(self) -> bool:
        return True

    def prepare(self, cohort: Cohort, runner: Runner) -> None:
        """The fits share only the features that they start from, through the cache."""

    def fit(self, cohort: Cohort, runner: Runner) -> VectorClassifier:
        fitted, held = fold = validation_fold(cohort, self.seed)
        start = FrozenNetwork(self.backbone, self.source, self.inflated)
        featurizer: Featurizer = start
        features = _pooled(start, cohort, runner)
        layer = _probe(features[fitted], cohort.take(fitted))
        inherited_seconds = 0.0
        if self.epochs:
            run = f"{self.backbone} {self.inflated} {self.epochs} {self.seed} {cohort.targets.tolist()} {held.tolist()}"
            name = hashlib.sha256(run.encode() + features.tobytes()).hexdigest()[:32]
            checkpoints = Checkpoints(runner.work_folder, name)
            whole = nn.ModuleList([start.encoder, layer])
            if not (inherited_seconds := checkpoints.take_over(whole)):
                started = time.perf_counter()
                self._tune(start.encoder, layer, cohort, fold, checkpoints, runner)
                checkpoints.finish(whole, time.perf_counter() - started)
            featurizer = TunedNetwork(start.encoder, self.source)
            features = _pooled(featurizer, cohort, runner)
            whole.cpu().zero_grad()
        scorer: Scorer = _OwnLayer(layer.weight.detach().numpy(), layer.bias.detach().numpy())
        if self.estimator is not None:
            scorer = self.estimator(features[fitted], cohort.take(fitted), self.seed)
        if self.sensitivity is not None:
            check_positives(int(cohort.targets[held].sum()), self.sensitivity)
        calibration, rule = calibrate(scorer(features[held]), cohort.targets[held], cohort.classes, self.sensitivity)
        return VectorClassifier(featurizer, scorer, calibration, rule, inherited_seconds)

    def _tune(
        self, encoder: Encoder, layer: nn.Linear, cohort: Cohort, fold: Fold, checkpoints: Checkpoints, runner: Runner
    ) -> None:
        stacks = DiskArray(runner.work_folder)
        for stack in all_usable(runner.in_turn().map_cases(self.source.load, cohort.cases, "Reading images")):
            stacks.extend(stack[None])
        tuning = _Tuning(encoder, layer, stacks, cohort, fold, resolve_device(runner.device))
        epochs = Epochs("black box", self.epochs, _PATIENCE, self.seed)
        start = weights_of(tuning.whole)
        start_auc = tuning.held_out_auc()
        epochs.run(tuning.epoch, tuning.whole, tuning.optimiser, checkpoints, runner)
        # On few cases, a short schedule can undo the probe that it starts from.
        if tuning.held_out_auc() < start_auc:
            load_weights(tuning.whole, start)


def _pooled(featurizer: Featurizer, cohort: Cohort, runner: Runner) -> np.ndarray:
    return averaged(np.stack(list(all_usable(featurizer.describe(cohort.cases, runner)))))


@torch.no_grad()
def _probe(features: np.ndarray, cohort: Cohort) -> nn.Linear:
    """The last layer's start. A random one would spend the first epochs undoing the pretrained features."""
    scaler, probe = standard_logistic(features.shape[1]).fit(features, cohort.targets)
    # Channels that hardly vary get huge weights, which the first step of tuning would then blow up.
    weights = probe.coef_ / np.maximum(scaler.scale_, np.median(scaler.scale_))
    bias = probe.intercept_ - weights @ scaler.mean_
    layer = nn.Linear(features.shape[1], len(cohort.classes))
    layer.weight.zero_()[-len(bias) :] = torch.tensor(weights)
    layer.bias.zero_()[-len(bias) :] = torch.tensor(bias)
    return layer


class _Tuning:
    def __init__(
        self, encoder: Encoder, layer: nn.Linear, stacks: DiskArray, cohort: Cohort, fold: Fold, device: torch.device
    ) -> None:
        self.encoder = encoder
        self.layer = layer
        self.stacks = stacks
        self.targets = cohort.targets
        self.fitted, self.held = fold
        self.device = device
        self.batch = min(16, max(2, _PIXELS_PER_BATCH // math.prod(stacks.blank.shape[1:4])))
        self.whole = nn.ModuleList([encoder, layer]).to(device)
        self.optimiser = torch.optim.Adam(self.whole.parameters(), FIRST_RATE, fused=True)

    def _features(self, rows: np.ndarray, view: int = 0) -> Tensor:
        stacks = viewed(torch.tensor(self.stacks.take(rows), device=self.device).movedim(-1, 2), view).movedim(2, -1)
        with mixed_precision(self.device) if torch.is_grad_enabled() else nullcontext():
            features: Tensor = self.encoder(stacks)
        return features.float().mean(1)

    @torch.no_grad()
    def held_out_auc(self) -> float:
        scores = [self.layer(self._features(rows)) for rows in batches(self.held, self.batch, shuffled=False)]
        return Predictions.of_scores(torch.cat(scores).cpu().numpy(), self.targets[self.held]).auc

    def epoch(self, history: list[Record]) -> Record:
        self.optimiser.param_groups[0]["lr"] = plateau_rate([record["accuracy"] for record in history])
        total = 0.0
        for rows in batches(self.fitted, self.batch, shuffled=True):
            scores = self.layer(self._features(rows, int(torch.randint(ALL_VIEWS, ()))))
            loss = functional.cross_entropy(scores, torch.tensor(self.targets[rows], device=self.device))
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            total += loss.item() * len(rows)
        with torch.no_grad():
            parts = batches(self.held, self.batch, shuffled=False)
            scores = torch.cat([self.layer(self._features(rows)) for rows in parts]).cpu()
            truth = torch.tensor(self.targets[self.held])
        return {
            "classification": total / len(self.fitted),
            "validation": functional.cross_entropy(scores, truth).item(),
            "accuracy": (scores.argmax(1) == truth).float().mean().item(),
        }
