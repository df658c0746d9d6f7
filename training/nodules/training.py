"""Fitting the network to some nodules."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pellucid.reading.points import CUBE
from training.export import to_onnx
from training.nodules.network import NoduleNetwork
from training.nodules.samples import Chest, Nodule, make_sample

_BATCH = 12


def train(nodules: Sequence[Nodule], chests: Sequence[Chest], steps: int) -> bytes:
    """The network as an ONNX file."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = NoduleNetwork().to(memory_format=torch.channels_last_3d)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, steps, pct_start=0.1, anneal_strategy="linear")
    losses = []
    for step in range(1, steps + 1):
        samples = [make_sample(random, nodules, chests) for _ in range(_BATCH)]
        cubes, masks, present = (torch.tensor(np.stack(arrays)).float() for arrays in zip(*samples, strict=True))
        logits, odds = network(cubes)
        chances = logits.sigmoid().flatten(1)
        truth = masks.flatten(1)
        dice = 2 * (chances * truth).sum(1) / (chances.square().sum(1) + truth.square().sum(1) + 1)
        entropy = binary_cross_entropy_with_logits(logits.flatten(1), truth, reduction="none").mean(1)
        loss = ((1 - dice + 2 * entropy) * present[:, 0]).mean() + 0.3 * binary_cross_entropy_with_logits(odds, present)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step} of {steps}: loss {np.mean(losses[-200:]):.4f}", flush=True)
    return to_onnx(network, torch.zeros(1, 1, *CUBE), ["cells", "nodule"])
