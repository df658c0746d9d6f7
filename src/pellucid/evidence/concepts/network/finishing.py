"""Finishing a network on its responses to cases that its encoder was not fitted to."""

import numpy as np
import torch

from pellucid.evidence.concepts.network.losses import PRESENT_FROM
from pellucid.evidence.concepts.network.network import ConceptNetwork
from pellucid.validation.calibration import fit_calibration, fit_to_shares


@torch.no_grad()
def calibrate_concepts(network: ConceptNetwork, pooled: np.ndarray, truth: np.ndarray, graded: np.ndarray) -> None:
    """Set each map's scale and offset, so that its probability or grade means what it says."""
    for at, (values, labels) in enumerate(zip(pooled.T, truth.T, strict=True)):
        known = ~np.isnan(labels)
        if len(np.unique(labels[known])) > 1:
            scores = np.pad(values[known, None], ((0, 0), (1, 0)))
            wanted = labels[known].astype(float)
            if graded[at]:
                fitted = fit_to_shares(scores, np.column_stack([1 - wanted, wanted]))
            else:
                fitted = fit_calibration(scores, wanted.astype(int))
            network.scale[at] = fitted.scale
            network.offset[at] = float(fitted.offsets[1])


def usual_peaks(peaks: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    present = truth >= PRESENT_FROM
    usual = [
        np.median(own[shown]) if shown.any() else peaks.max() for own, shown in zip(peaks.T, present.T, strict=True)
    ]
    return tuple(max(float(peak), 1e-3) for peak in usual)
