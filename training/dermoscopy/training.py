"""Training for a set amount of processor time. A run that was stopped goes on from its checkpoint."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from pellucid.networks.shipped import DERMOSCOPY_1
from pellucid.networks.tensors import as_input
from training.dermoscopy.augmentation import augmented
from training.dermoscopy.losses import Losses, Targets
from training.dermoscopy.network import DermoscopyNetwork
from training.dermoscopy.photographs import Photograph
from training.starting import start_from

_BATCH = 16
_STEPS_A_CHECKPOINT = 100
_ENCODER_RATE = 6e-4
_DECODER_RATE = 3e-3
_WARM_UP = 0.03
_log = logging.getLogger(__name__)


def train(
    network: DermoscopyNetwork, photographs: Sequence[Photograph], taught: np.ndarray, minutes: float, checkpoint: Path
) -> None:
    losses = Losses()
    learnt = nn.ModuleDict({"network": network, "losses": losses}).to(memory_format=torch.channels_last)
    progress = 0.0
    if checkpoint.exists():
        saved = load_file(checkpoint)
        progress = float(saved.pop("progress"))
        learnt.load_state_dict(saved)
    else:
        step = 1 + len(photographs) // (4 * _BATCH)
        start_from(DERMOSCOPY_1, network, _batch(photographs[::step], taught[::step], 192, np.random.default_rng(0))[0])
    learnt.train()
    network.early_layers().requires_grad_(False).eval()
    encoder = [weight for weight in network.encoder.parameters() if weight.requires_grad]
    decoder = [weight for name, weight in learnt.named_parameters() if not name.startswith("network.encoder")]
    optimiser = torch.optim.AdamW([{"params": encoder}, {"params": decoder}], weight_decay=0.03, fused=True)
    random = np.random.default_rng(round(1000 * progress))
    # Sharp photographs, melanomas and rare structures are few, so they are drawn more often.
    weights = np.array([1.0 + (len(one.pixels) > 256) + (one.diagnosis == 1) + _is_rare(one) for one in photographs])
    start = time.process_time() - 60 * minutes * progress
    while progress < 1:
        history = []
        while progress < 1 and len(history) < _STEPS_A_CHECKPOINT:
            pace = min(progress / _WARM_UP + 0.02, (1 + math.cos(math.pi * progress)) / 2)
            for group, rate in zip(optimiser.param_groups, (_ENCODER_RATE, _DECODER_RATE), strict=True):
                group["lr"] = rate * pace
            # Smaller views cost less, so they do the early work.
            size = 192 if progress < 0.5 else 224
            chosen = random.choice(len(photographs), _BATCH, p=weights / weights.sum())
            images, targets = _batch([photographs[at] for at in chosen], taught[chosen], size, random)
            terms = losses(network(images), targets)
            optimiser.zero_grad()
            torch.stack(list(terms.values())).sum().backward()
            nn.utils.clip_grad_norm_(learnt.parameters(), 5.0)
            optimiser.step()
            history.append([term.item() for term in terms.values()])
            progress = (time.process_time() - start) / (60 * minutes)
        state = {name: tensor.contiguous() for name, tensor in learnt.state_dict().items()}
        save_file({**state, "progress": torch.tensor(progress)}, checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
        means = ", ".join(f"{name} {mean:.3f}" for name, mean in zip(terms, np.mean(history, 0), strict=True))
        _log.info("%.0f%%: %s", 100 * progress, means)
    network.eval()


def _is_rare(photograph: Photograph) -> bool:
    return bool(photograph.outlines[..., 3:5].any())


def _batch(
    photographs: Sequence[Photograph], taught: np.ndarray, size: int, random: np.random.Generator
) -> tuple[Tensor, Targets]:
    samples = [augmented(one, size, random) for one in photographs]
    pixels, *geometry = (np.stack(column) for column in zip(*samples, strict=True))
    outlines, shown, grid = map(torch.from_numpy, geometry)
    known = torch.from_numpy(np.stack([one.known for one in photographs])).float()
    diagnoses = torch.tensor([one.diagnosis for one in photographs])
    targets = Targets(outlines, shown, grid, torch.from_numpy(taught).float(), known, diagnoses)
    return as_input(pixels, torch.device("cpu")), targets
