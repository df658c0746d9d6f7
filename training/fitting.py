"""The training loop and the command line that the networks for CT share."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch

_STEPS_A_LINE = 100


def fit(network: torch.nn.Module, losses: Iterable[torch.Tensor], steps: int, rate: float, warm_up: float) -> None:
    """`losses` must be lazy, so that each comes from the weights as they then are."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=warm_up, anneal_strategy="linear")
    seen = []
    for step, loss in enumerate(losses, 1):
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        seen.append(loss.item())
        if step % _STEPS_A_LINE == 0:
            print(f"step {step} of {steps}: loss {np.mean(seen[-_STEPS_A_LINE:]):.4f}", flush=True)


def command_line(description: str, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="the ONNX file to write")
    parser.add_argument("--steps", type=int, default=steps)
    return parser.parse_args()
