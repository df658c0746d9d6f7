"""Training the segmenter on images with masks."""

import cv2
import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import InputError
from pellucid.networks.devices import mixed_precision, resolve_device, seeded
from pellucid.networks.segmentation.augmentation import augmented
from pellucid.networks.segmentation.segmenter import SIDE, Segmenter, dice, shrunk
from pellucid.networks.tensors import as_input
from pellucid.reading.images import read_photo
from pellucid.reading.masks import read_mask
from pellucid.runtime.runner import Runner, all_usable

_BATCH = 32
_FEWEST_BATCHES = 8
_RATE = 1.5e-3


def fit_segmenter(segmenter: Segmenter, cohort: Cohort, runner: Runner, epochs: int, seed: int) -> Segmenter:
    if len(cohort) < 2:
        raise InputError("A segmenter needs at least two training images with masks. Add some.")
    pairs = list(all_usable(runner.map_cases(_shrunk_pair, cohort.cases, "Reading images")))
    images, masks = (np.stack(part) for part in zip(*pairs, strict=True))
    device = resolve_device(runner.device)
    segmenter.to(device).train()
    # A small cohort gets smaller batches, since too few steps leave the batch-norm statistics unsettled.
    batches = max(len(cohort) // _BATCH, min(len(cohort) // 2, _FEWEST_BATCHES))
    optimiser = torch.optim.AdamW(segmenter.parameters(), _RATE, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=epochs * batches + 1)

    def batch(rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        return augmented(as_input(images[rows], device), torch.tensor(masks[rows]).to(device) / 255)

    with seeded(seed):
        for _ in runner.track(range(epochs), "Training the segmenter", epochs):
            for rows in np.array_split(torch.randperm(len(cohort)).numpy(), batches):
                inputs, wanted = batch(rows)
                with mixed_precision(device):
                    logits = segmenter(inputs).float()
                found = logits.sigmoid()
                overlap = (2 * (found * wanted).sum((1, 2)) + 1) / ((found + wanted).sum((1, 2)) + 1)
                loss = functional.binary_cross_entropy_with_logits(logits, wanted) + 1 - overlap.mean()
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                schedule.step()
        # The running statistics lag behind the weights, which matters where there were few steps.
        parts = np.array_split(torch.randperm(len(cohort)).numpy(), max(1, len(cohort) // _BATCH))
        update_bn((batch(rows)[0] for rows in parts), segmenter)
    return Segmenter.from_state(segmenter.state())


def mean_dice(segmenter: Segmenter, cohort: Cohort, runner: Runner) -> float:
    """Against the cases' own masks, at each image's own size."""
    scores = []
    for case in runner.track(cohort.cases, "Scoring the segmenter", len(cohort)):
        pixels, mask = _pair(case)
        scores.append(dice(segmenter.segment(pixels), mask))
    return float(np.mean(scores))


def _pair(case: Case) -> tuple[np.ndarray, np.ndarray]:
    photo = read_photo(case.image)
    regions = read_mask(case.image, photo)
    if regions is None:
        raise InputError(f"{case.path}: it has no mask. Fill in the sheet's 'mask' column.")
    return photo.pixels, regions.union


def _shrunk_pair(case: Case) -> tuple[np.ndarray, np.ndarray]:
    pixels, mask = _pair(case)
    return shrunk(pixels), cv2.resize(mask * np.uint8(255), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
