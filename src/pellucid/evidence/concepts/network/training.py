"""The three training stages."""

import math
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from torch import Tensor, nn

from pellucid.core.cases import Cohort
from pellucid.evidence.concepts.network.feeds import Feed, FrozenFeatures
from pellucid.evidence.concepts.network.losses import Objective, classification
from pellucid.evidence.concepts.network.network import ConceptNetwork, Response
from pellucid.evidence.concepts.network.settings import Settings
from pellucid.evidence.concepts.network.trunk import Trunk
from pellucid.networks.checkpoints import Checkpoints, Record
from pellucid.networks.devices import mixed_precision, resolve_device, seeded
from pellucid.networks.epochs import Epochs, batches
from pellucid.networks.views import ALL_VIEWS, viewed
from pellucid.runtime.runner import Runner
from pellucid.validation.folds import Fold

_TYPICAL_WEIGHT = 0.1


class Stage(IntEnum):
    ENCODER = 0  # and the classifier
    WHOLE = 1
    CLASSIFIER = 2


@dataclass(frozen=True, eq=False)
class TrainingSetup:
    """What every fit on one cohort shares."""

    settings: Settings
    cohort: Cohort
    truth: np.ndarray  # (case, map), from 0 to 1
    phrases: np.ndarray
    seed: int
    checkpoints: Checkpoints
    runner: Runner


class Trainer:
    """One network, fitted to a fold's first rows and stopped early on its second, where it has any."""

    def __init__(self, setup: TrainingSetup, trunk: Trunk, frozen: FrozenFeatures, fold: Fold, name: str = "") -> None:
        self.setup = setup
        self.trunk = trunk
        self.name = name
        self.fitted, self.held = fold
        self.history: list[Record] = []
        self.device = resolve_device(setup.runner.device)
        self.targets = torch.tensor(setup.cohort.targets, device=self.device)
        self.truth = torch.tensor(setup.truth, device=self.device)
        self.lesions = frozen.lesions
        settings = setup.settings
        classes = len(setup.cohort.classes)
        sizes = torch.bincount(self.targets[self.fitted], minlength=classes)
        class_weights = sizes.sum() / (classes * sizes) if settings.losses.balance_classes else torch.ones(classes)
        with seeded(setup.seed):
            self.network = ConceptNetwork(trunk.channels, self.truth.shape[1], settings.design.bounded)
            self.classifier = nn.Linear(self.truth.shape[1], classes)
            self.objective = Objective(settings.losses, torch.tensor(setup.phrases), frozen.cells, class_weights)
        self._initialise(frozen.vectors[self.fitted])
        nn.ModuleList([self.network, self.classifier, self.objective]).to(self.device)

    @torch.no_grad()
    def _initialise(self, vectors: np.ndarray) -> None:
        network = self.network
        truth = self.truth[self.fitted]
        targets = self.targets[self.fitted]
        rates = torch.stack([truth[targets == label].nanmean(0) for label in range(self.classifier.out_features)])
        typical = rates.nan_to_num() == rates.nan_to_num().max(0).values
        self.classifier.weight.copy_(_TYPICAL_WEIGHT * typical)
        self.classifier.bias.zero_()
        network.centre.copy_(torch.tensor(vectors.mean(0)))
        spread = vectors.std(0)
        # Backbones differ a hundredfold in scale; one learning rate suits them all once that is taken out.
        network.spread.copy_(torch.tensor(np.maximum(spread, max(0.2 * np.median(spread), 1e-6))))
        network.spread *= math.sqrt(len(spread) / 32)
        network.encoder.weight.zero_()
        network.encoder.bias.fill_(-1.0 if network.bounded else 0.3)

    def run(self, stage: Stage, feed: Feed) -> None:
        schedule = self.setup.settings.schedule
        trained = nn.ModuleList([self.network, self.classifier, self.objective])
        if stage is Stage.WHOLE:
            trained.append(self.trunk.backbones)
        moving = self.classifier if stage is Stage.CLASSIFIER else trained
        trained.requires_grad_(False)
        moving.requires_grad_(True)
        # A free scale would undo the ridge. It is calibrated afterwards instead.
        self.network.scale.requires_grad_(stage is not Stage.CLASSIFIER and not schedule.ridge)
        rate = schedule.rates[stage]
        count = schedule.epochs[stage]
        optimiser = torch.optim.Adam(moving.parameters(), rate, weight_decay=schedule.weight_decay, fused=True)

        def epoch(history: list[Record]) -> Record:
            if not len(self.held):
                # With nothing to stop on, the steps must shrink to settle.
                optimiser.param_groups[0]["lr"] = rate * (1 + math.cos(math.pi * len(history) / count)) / 2
            record = self._train(stage, feed, optimiser)
            return record | ({"validation": self._validate(stage, feed)} if len(self.held) else {})

        epochs = Epochs(f"{self.name}{stage.name.lower()}", count, schedule.patience, self.setup.seed)
        self.history += epochs.run(epoch, trained, optimiser, self.setup.checkpoints, self.setup.runner)

    def _terms(
        self, stage: Stage, feed: Feed, rows: np.ndarray, views: np.ndarray, dropout: float
    ) -> dict[str, Tensor]:
        with mixed_precision(self.device):
            depths = feed.features(rows, views)
        response: Response = self.network(depths, dropout)
        class_scores = self.classifier(response.values)
        if stage is Stage.CLASSIFIER:
            loss = classification(class_scores, self.targets[rows], self.objective.class_weights)
            return {"classification": loss}
        lesions = [viewed(*pair) for pair in zip(torch.tensor(self.lesions[rows]), views.tolist(), strict=True)]
        terms = self.objective(
            response, class_scores, self.targets[rows], self.truth[rows], torch.stack(lesions).to(self.device).float()
        )
        return dict(terms)

    def _total(self, stage: Stage, terms: dict[str, Tensor]) -> Tensor:
        return terms["classification"] if stage is Stage.CLASSIFIER else self.objective.total(terms)

    def _train(self, stage: Stage, feed: Feed, optimiser: torch.optim.Optimizer) -> Record:
        schedule = self.setup.settings.schedule
        sums: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=self.device))
        # The backbone stays in evaluation mode even when tuned: a batch of 16 is too few for its statistics.
        size = min(schedule.batch, math.ceil(len(self.fitted) / schedule.fewest_batches))
        for rows in batches(self.fitted, size, shuffled=True):
            terms = self._terms(stage, feed, rows, torch.randint(ALL_VIEWS, (len(rows),)).numpy(), schedule.dropout)
            ridge = schedule.ridge / len(self.fitted) * self.network.encoder.weight.square().sum()
            optimiser.zero_grad()
            (self._total(stage, terms) + ridge).backward()
            optimiser.step()
            for name, value in terms.items():
                sums[name] += value.detach() * len(rows)
        return {name: total.item() / len(self.fitted) for name, total in sums.items()}

    @torch.no_grad()
    def _validate(self, stage: Stage, feed: Feed) -> float:
        losses = [
            self._total(stage, self._terms(stage, feed, rows, np.zeros_like(rows), 0.0)).item() * len(rows)
            for rows in batches(self.held, self.setup.settings.schedule.batch, shuffled=False)
        ]
        return sum(losses) / len(self.held)


@torch.no_grad()
def read_rows(network: ConceptNetwork, feed: Feed, rows: np.ndarray, views: int) -> Response:
    """As a decision reads them."""
    responses = [network.read_views(feed.features(np.full(views, row), np.arange(views))) for row in rows]
    return Response(*(torch.cat(parts).cpu() for parts in zip(*responses, strict=True)))
