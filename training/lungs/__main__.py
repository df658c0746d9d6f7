"""Rebuilds the lung network: `python -m training.lungs DATA --out FILE`.

DATA holds whole-chests, chest-ct and lung-nodules.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits

from pellucid.networks.shipped import LUNGS_1
from training.fitting import command_line, fit
from training.lungs.anatomy import draw_chest
from training.lungs.network import LungNetwork
from training.lungs.others import draw_other
from training.lungs.real import nodule_crops, phantoms, real_chest
from training.lungs.samples import VIEW, make_sample
from training.lungs.whole import labelled_chest, scan_folders, sections
from training.starting import start_from

STEPS = 8000
BATCH = 16
Library = list[tuple[float, list[np.ndarray]]]


def make_library(data: Path) -> Library:
    """Each kind of section, with its share of the samples."""
    random = np.random.default_rng(0)
    scans = scan_folders(data / "whole-chests")
    kinds = [
        (0.315, (draw_chest(random) for _ in range(1500))),
        (0.48, (part for path in scans for part in sections(labelled_chest(path), 300, random))),
        (0.08, real_chest(data / "chest-ct")),
        (0.04, phantoms(48)),
        (0.065, (draw_other(random) for _ in range(400))),
        (0.02, nodule_crops(data / "lung-nodules", 150)),
    ]
    return [(share, [section.packed() for section in own]) for share, own in kinds]


def batches(library: Library, steps: int) -> Iterator[list[torch.Tensor]]:
    random = np.random.default_rng(1)
    shares, kinds = zip(*library, strict=True)
    for _ in range(steps):
        chosen = (kinds[number] for number in random.choice(len(kinds), BATCH, p=shares))
        samples = [make_sample(random, own[random.integers(len(own))]) for own in chosen]
        yield [torch.from_numpy(np.stack(arrays)) for arrays in zip(*samples, strict=True)]


def loss_of(network: LungNetwork, image: torch.Tensor, truth: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    lung, others, back = network(image.contiguous(memory_format=torch.channels_last))
    coarse_truth = avg_pool2d(truth[:, 1:], 2)
    coarse_weights = avg_pool2d(weights[:, 1:], 2)
    missed = (back - avg_pool2d(coarse_truth[:, 4:], 8)).square() * avg_pool2d(coarse_weights[:, 4:], 8)
    return (
        binary_cross_entropy_with_logits(lung, truth[:, :1], weights[:, :1])
        + 2 * binary_cross_entropy_with_logits(others.contiguous(), coarse_truth[:, :4], coarse_weights[:, :4])
        + 0.6 * missed.mean()
    )


def train(library: Library, steps: int) -> LungNetwork:
    torch.manual_seed(0)
    network = LungNetwork().to(memory_format=torch.channels_last)
    start_from(LUNGS_1, network, torch.cat([image for image, _, _ in batches(library, 4)]))
    network.train()
    fit(network, (loss_of(network, *batch) for batch in batches(library, steps)), steps, 4e-3, 0.08)
    return network.eval()


def export(network: LungNetwork, path: Path) -> None:
    """The older exporter writes no source paths into the file."""
    example = (torch.zeros(1, 1, VIEW, VIEW),)
    torch.onnx.export(
        network, example, path, input_names=["image"], output_names=["lung", "others", "back"], dynamo=False
    )


if __name__ == "__main__":
    arguments = command_line(__doc__, STEPS)
    export(train(make_library(arguments.data), arguments.steps), arguments.out)
