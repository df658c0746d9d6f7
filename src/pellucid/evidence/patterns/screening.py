"""Which patterns are fit to be offered: not background, not a twin, and with a true place."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import ndimage

from pellucid.core.cases import Case
from pellucid.evidence.patches.codebook import memberships, unit
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patches.grafts import Graft, peak_of
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Features, Runner

LEAST_KEPT = 0.5
# Training asks for more, of three trials in four. It has few trials, and the best of many patterns pass by luck.
SURELY_KEPT = 0.65
_TWINS = 0.6  # the cosine between two patterns' maps
_OUTER_BAND = 2  # patches
_OUTER_EXCESS = 1.7  # of its density there, over that further in
_NEARLY_ALWAYS = 0.9
_TRANSPLANTS = 8


def is_background(insides: Sequence[np.ndarray], belongings: Sequence[np.ndarray]) -> np.ndarray:
    """By centre: it is in nearly every picture, and hugs the field's edge, so its share is the rest's size."""
    shares = []
    densities = []
    for inside, belonging in zip(insides, belongings, strict=True):
        inner = ndimage.binary_erosion(inside > 0.5, iterations=_OUTER_BAND)
        bands = (inside * [~inner, inner]).reshape(2, -1)
        shares.append(inside.ravel() @ belonging / inside.sum())
        densities.append(bands @ belonging / np.maximum(bands.sum(axis=1, keepdims=True), 1e-6))
    outside, within = np.sum(densities, axis=0)
    is_outer = (outside > _OUTER_EXCESS * within) & within.any()
    return is_outer & (np.mean(np.greater(shares, 0.01), axis=0) >= _NEARLY_ALWAYS)


def likeness(sample: np.ndarray, centres: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(centre, other): 1 where two lie on just the same ones of the sampled patches, and 0 where they share none."""
    return unit(memberships(sample, centres).T) @ unit(memberships(sample, others).T).T


def is_twin(sample: np.ndarray, centres: np.ndarray, order: np.ndarray) -> np.ndarray:
    """By centre: it lies where one that comes earlier in `order` does."""
    twins = np.zeros(len(centres), bool)
    twins[order] = np.tril(likeness(sample, centres[order], centres[order]) >= _TWINS, -1).any(axis=1)
    return twins


def kept_in_transplants(
    patches: PatchFeatures,
    belonging: Callable[[Features], np.ndarray],
    cases: Sequence[Case],
    shares: np.ndarray,
    centres: Sequence[int],
    runner: Runner,
) -> np.ndarray:
    """(centre, trial): the strength that each one's strongest places keep in pictures that lack it.

    `shares` is (case, centre).
    """
    count = max(1, min(_TRANSPLANTS, len(cases) // 2))
    ranked = shares.argsort(axis=0, kind="stable")
    trials = [
        (centre, cases[ranked[-1 - at, centre]], cases[ranked[at, centre]]) for centre in centres for at in range(count)
    ]
    work = partial(_transplant, patches, belonging, runner.alone())
    kept = np.reshape(list(runner.map(work, trials, "Testing the patterns' places")), (len(centres), count))
    return np.minimum(kept, 1)


def _transplant(
    patches: PatchFeatures, belonging: Callable[[Features], np.ndarray], runner: Runner, trial: tuple[int, Case, Case]
) -> float:
    centre, donor_case, host_case = trial
    subject = Subject(donor_case, device=runner.device)
    donor = patches.cut(subject)
    host = patches.cut(Subject(host_case))
    before = belonging(patches.extractor.fetch(subject, runner))[:, centre]
    weights = donor.inside.ravel()
    graft = Graft.of(donor, peak_of((before * weights).reshape(donor.inside.shape)), host)
    after = belonging(patches.of_graft(graft.cut, runner))[:, centre]
    compared = weights[graft.before]
    return float(after[graft.after] @ compared / max(before[graft.before] @ compared, 1e-6))
