"""The four things that the network learns: the teachers' features, the lesion, the structures and the diagnosis."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.dermoscopy.network import MIDDLE_CHANNELS, Outputs
from training.dermoscopy.photographs import DIAGNOSES, STRUCTURES
from training.dermoscopy.teachers import DIRECTIONS

_WEIGHTS = {"cells": 1.5, "pooled": 5.0, "lesion": 1.5, "outlines": 2.5, "overlap": 0.7, "presence": 0.6}
_WEIGHTS |= {"diagnosis": 0.4}
# Rare structures cover few cells, and would otherwise be learnt last.
_POSITIVE_WEIGHTS = (2.0, 6.0, 10.0, 8.0, 8.0)


class Targets(NamedTuple):
    outlines: Tensor
    shown: Tensor
    teacher_grid: Tensor
    teacher_maps: Tensor
    known: Tensor
    diagnoses: Tensor


def _mean(values: Tensor, weights: Tensor, axes: tuple[int, ...] = (0, 1, 2, 3)) -> Tensor:
    return (values * weights).sum(axes) / (weights.expand_as(values).sum(axes) + 1e-3)


class Losses(nn.Module):
    """Its own layers serve training only, and are not shipped."""

    def __init__(self) -> None:
        super().__init__()
        self.imitation = nn.Conv2d(MIDDLE_CHANNELS, DIRECTIONS, 1)
        self.diagnosis = nn.Linear(MIDDLE_CHANNELS, len(DIAGNOSES))
        self.presence_offset = nn.Parameter(torch.full((len(STRUCTURES),), 2.5))

    def forward(self, outputs: Outputs, targets: Targets) -> dict[str, Tensor]:
        entropy = functional.binary_cross_entropy_with_logits
        shown = targets.shown[:, None]
        known = targets.known[..., None, None]
        lesion = targets.outlines[:, :1]
        structures = targets.outlines[:, 1:]
        inside = torch.where(known[:, :1] > 0, lesion, outputs.lesion.detach().sigmoid()) * shown
        coarse_inside = functional.avg_pool2d(inside, 2)

        taught = functional.grid_sample(targets.teacher_maps, targets.teacher_grid, "bilinear", "border", False)
        covered = (targets.teacher_grid.abs().amax(-1) < 1)[:, None] * (coarse_inside + 0.2)
        error = self.imitation(outputs.stride16) - taught

        chances = outputs.structures.sigmoid()
        drawn = known[:, 1:] * shown
        positive = torch.tensor(_POSITIVE_WEIGHTS)[:, None, None]
        outline_errors = entropy(outputs.structures, structures, pos_weight=positive, reduction="none")
        shared = (chances * structures * drawn).sum((0, 2, 3))
        total = ((chances + structures) * drawn).sum((0, 2, 3))
        presence = (_mean(chances, inside, (2, 3)) + 1e-4).log() + self.presence_offset
        present = ((structures * shown).amax((2, 3)) > 0.2).float()
        scores = self.diagnosis(functional.dropout(_mean(outputs.stride16, coarse_inside + 0.02, (2, 3)), 0.2))
        terms = {
            "cells": _mean(error.square(), covered),
            "pooled": _mean(error, covered, (2, 3)).square().mean(),
            "lesion": _mean(entropy(outputs.lesion, lesion, reduction="none"), known[:, :1] * (shown + 0.1)),
            "outlines": _mean(outline_errors, drawn * (inside + 0.25)),
            "overlap": 1 - (2 * shared / (total + 1)).mean(),
            "presence": _mean(entropy(presence, present, reduction="none"), targets.known[:, 1:], (0, 1)),
            "diagnosis": functional.cross_entropy(scores, targets.diagnoses, label_smoothing=0.05),
        }
        return {name: _WEIGHTS[name] * term for name, term in terms.items()}
