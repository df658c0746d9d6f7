"""Fitting the network to some nodules."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pellucid.reading.points import CUBE
from training.export import to_onnx
from training.fitting import fit
from training.nodules.network import NoduleNetwork
from training.nodules.samples import Chest, Nodule, make_sample

_BATCH = 12


def train(nodules: Sequence[Nodule], chests: Sequence[Chest], steps: int) -> bytes:
    """The network as an ONNX file."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = NoduleNetwork().to(memory_format=torch.channels_last_3d)
    batches = ([make_sample(random, nodules, chests) for _ in range(_BATCH)] for _ in range(steps))
    fit(network, (_loss(network, samples) for samples in batches), steps, 1e-2, 0.1)
    return to_onnx(network, torch.zeros(1, 1, *CUBE), ["cells", "nodule"])


def _loss(network: NoduleNetwork, samples: Sequence[tuple]) -> torch.Tensor:
    cubes, masks, present = (torch.tensor(np.stack(arrays)).float() for arrays in zip(*samples, strict=True))
    logits, odds = network(cubes)
    chances = logits.sigmoid().flatten(1)
    truth = masks.flatten(1)
    dice = 2 * (chances * truth).sum(1) / (chances.square().sum(1) + truth.square().sum(1) + 1)
    entropy = binary_cross_entropy_with_logits(logits.flatten(1), truth, reduction="none").mean(1)
    return ((1 - dice + 2 * entropy) * present[:, 0]).mean() + 0.3 * binary_cross_entropy_with_logits(odds, present)
