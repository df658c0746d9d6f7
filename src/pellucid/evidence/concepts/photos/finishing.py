"""Finishing a network on its responses to cases that its encoder was not fitted to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from pellucid.core.variables import Variable
from pellucid.evidence.concepts.photos.losses import PRESENT_FROM
from pellucid.evidence.concepts.photos.network import ConceptNetwork
from pellucid.validation.calibration import fit_calibration, fit_to_shares
from pellucid.validation.metrics import known_mean


@torch.no_grad()
def calibrate_concepts(network: ConceptNetwork, pooled: np.ndarray, truth: np.ndarray, graded: np.ndarray) -> None:
    """Set each map's scale and offset, so that its probability or grade means what it says."""
    for at, (values, labels) in enumerate(zip(pooled.T, truth.T, strict=True)):
        known = ~np.isnan(labels)
        if len(np.unique(labels[known])) > 1:
            scores, wanted = np.pad(values[known, None], ((0, 0), (1, 0))), labels[known].astype(float)
            if graded[at]:
                fitted = fit_to_shares(scores, np.column_stack([1 - wanted, wanted]))
            else:
                fitted = fit_calibration(scores, wanted.astype(int))
            network.scale[at], network.offset[at] = fitted.scale, float(fitted.offsets[1])


def usual_peaks(maps: torch.Tensor, truth: np.ndarray) -> tuple[float, ...]:
    peaks, present = maps.amax((2, 3)).numpy(), truth >= PRESENT_FROM
    usual = [
        np.median(own[shown]) if shown.any() else peaks.max() for own, shown in zip(peaks.T, present.T, strict=True)
    ]
    return tuple(max(float(peak), 1e-3) for peak in usual)


def with_mean_ends(variables: Sequence[Variable], values: np.ndarray, truth: np.ndarray) -> tuple[Variable, ...]:
    """An unbounded value has no ends, so a correction sets it to the mean of the cases so labelled."""
    ended = []
    for variable, own, labels in zip(variables, values.T, truth.T, strict=True):
        absent, present = np.nan_to_num([known_mean(own[labels == side]) for side in (0, 1)]).tolist()
        ended.append(replace(variable, ends=(absent, max(present, absent))))
    return tuple(ended)
