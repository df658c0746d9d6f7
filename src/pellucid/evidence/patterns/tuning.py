"""Moving patterns so that their shares of a picture tell its label."""

import numpy as np
import torch
from torch.nn import functional

from pellucid.evidence.patches.codebook import SHARPNESS
from pellucid.networks.devices import fastest_precision, on_one_core
from pellucid.runtime.disk_array import DiskArray

PRECISION = fastest_precision(torch.device("cpu"))
_BATCH = 64
_STEPS = (120, 320)
_CASES_A_STEP = 4
_SPARSITY = 0.015  # so that a few patterns do the work
# So that no pattern carries a class alone, and the rest still serve when a shortcut is rejected.
_DROPOUT = 0.45
_RIDGE = 0.003
_PULL = 2.0  # towards its own patches, so that a pattern stays one thing
_FEW_CASES = 800  # beyond this, the labels need less holding back


def tune(
    start: np.ndarray, unread: np.ndarray, embedded: DiskArray, rows: np.ndarray, targets: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The centres, and their (centre, side) weights, from these rows of the cohort alone.

    `targets` are classes' positions, or else standard scores, which the second of two sides then estimates.
    `embedded` holds (patch, dimension and weight) by case. The `unread` centres take patches, and tell nothing.
    """
    on_one_core()
    random = np.random.default_rng(seed)
    is_class = targets.dtype.kind == "i"
    sides = int(targets.max()) + 1 if is_class else 2
    # So that a rare class is in most batches.
    chances = np.bincount(targets)[targets] ** -0.5 if is_class else np.ones(len(targets))
    centres = torch.tensor(start, requires_grad=True)
    weights = torch.zeros(len(start), sides, requires_grad=True)
    bias = torch.zeros(sides, requires_grad=True)
    read = torch.tensor(~unread)
    steps = int(np.clip(len(targets) // _CASES_A_STEP, *_STEPS))
    restraint = min(_FEW_CASES / len(targets), 1)
    optimiser = torch.optim.Adam([{"params": [centres], "lr": 0.02}, {"params": [weights, bias], "lr": 0.03}])
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    # Every fold draws the same batches and leaves out its own held cases, so their patterns stay alike.
    for drawn in random.choice(len(targets), (steps, _BATCH), p=chances / chances.sum()):
        is_learnt = np.isin(drawn, rows)
        batch = drawn[is_learnt]
        cases = torch.from_numpy(embedded.take(batch)).float()
        parts = cases[..., -1].contiguous()
        # One product for the whole batch. The padding leaves out the weights, which spares a copy.
        directions = functional.pad(functional.normalize(centres, dim=1), (0, 1))
        cosines = (directions.to(PRECISION) @ cases.flatten(end_dim=1).to(PRECISION).T).float()
        cosines = cosines.unflatten(1, parts.shape)
        belonging = (SHARPNESS * cosines).softmax(dim=0) * parts
        shares = belonging.sum(dim=2).T
        values = torch.log1p(100 * shares) * read
        heard = torch.tensor(random.random((_BATCH, len(start)))[is_learnt] >= _DROPOUT) / (1 - _DROPOUT)
        scores = ((values - values.mean(dim=0)) * heard) @ weights + bias
        truth = torch.tensor(targets[batch])
        loss = functional.cross_entropy(scores, truth) if is_class else (scores.diff()[:, 0] - truth).square().mean()
        strengths = weights.square().sum(dim=1)
        loss += restraint * (_SPARSITY * (strengths + 1e-6).sqrt().sum() + _RIDGE * strengths.sum())
        closeness = (belonging * cosines).sum(dim=(1, 2)) / (shares.sum(dim=0) + 0.01)
        loss -= restraint**0.5 * _PULL * closeness.mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return functional.normalize(centres.detach(), dim=1).numpy(), weights.detach().numpy()
