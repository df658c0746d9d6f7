"""The loop over epochs that every network here trains with: early stopping, a record, and a restart."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from pellucid.core.errors import InputError
from pellucid.networks.checkpoints import Checkpoints, Record
from pellucid.networks.devices import seeded
from pellucid.networks.tensors import load_weights, weights_of
from pellucid.runtime.runner import Runner


@dataclass(frozen=True)
class Epochs:
    name: str
    count: int
    patience: int
    seed: int

    def run(
        self,
        epoch: Callable[[list[Record]], Record],
        module: nn.Module,
        optimiser: torch.optim.Optimizer,
        checkpoints: Checkpoints,
        runner: Runner,
    ) -> list[Record]:
        """`epoch` trains once, given the record so far. Where it reports "validation", the best weights are kept."""
        state = checkpoints.restore(self.name, module, optimiser)
        remaining = range(len(state.history), self.count)
        for number in runner.track(remaining, f"Training: {self.name}", len(remaining)):
            if _epochs_since_best(state.history) >= self.patience:
                break
            # A seed of its own lets an epoch run after a restart just as it would have before.
            with seeded(int(np.random.SeedSequence([self.seed, number, *self.name.encode()]).generate_state(1)[0])):
                record = epoch(state.history)
            if not all(map(math.isfinite, record.values())):
                raise InputError(f"Training diverged in {self.name}, epoch {number + 1}. Lower the losses' weights.")
            state.history.append({"stage": self.name, "epoch": number + 1, **record})
            if "validation" in record and _epochs_since_best(state.history) == 0:
                state.best_weights = weights_of(module)
            checkpoints.save(self.name, state, module, optimiser)
        if state.best_weights:
            load_weights(module, state.best_weights)
        return state.history


def _epochs_since_best(history: list[Record]) -> int:
    losses = [record["validation"] for record in history if "validation" in record]
    return len(losses) - 1 - int(np.argmin(losses)) if losses else 0


def batches(rows: np.ndarray, size: int, shuffled: bool) -> list[np.ndarray]:
    """Of nearly equal size, so that batch normalisation never gets a lone image at the end."""
    rows = rows[torch.randperm(len(rows)).numpy()] if shuffled else rows
    return np.array_split(rows, max(1, min(math.ceil(len(rows) / size), len(rows) // 2)))
