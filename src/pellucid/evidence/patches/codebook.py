"""The kinds of patch that a cohort holds, found without its labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import softmax

from pellucid.core.cases import Case
from pellucid.core.threads import in_threads
from pellucid.evidence.patches.features import PatchFeatures, patches_in, weights_in
from pellucid.evidence.patches.grafts import GRAFT_SIDE, Graft
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import extract_all
from pellucid.runtime.runner import Features, Runner

_COMMON = 24
_RARE = 4
_CANDIDATES = 160
_FEWEST_PATCHES = 8  # in a rare kind
SHARPNESS = 15.0  # of the softmax over cosines
_DIMENSIONS = 160
_WHITENING = 0.25  # so that a few strong directions do not drown the rest
_DAMPING = 4
_MOSAICS = 32
_MOST_CASES = 600
_SAMPLED_PATCHES = 15_000


@dataclass(frozen=True, eq=False)
class Codebook:
    """Every array is a statistic of many patches, and holds no picture."""

    projection: np.ndarray  # (feature, dimension)
    offset: np.ndarray
    centres: np.ndarray  # (centre, dimension), of length 1

    def embed(self, features: Features) -> np.ndarray:
        """(patch, dimension), of length 1."""
        return unit(patches_in(features) @ self.projection - self.offset)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def memberships(embedded: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """(patch, centre): how far each patch belongs to each centre. `centres` may be a stack of sets."""
    return softmax(SHARPNESS * centres @ embedded.T, axis=-2).mT


def fit_codebook(
    patches: PatchFeatures, cases: Sequence[Case], seed: int, runner: Runner
) -> tuple[Codebook, np.ndarray]:
    """With the sample of embedded patches that it was fitted to."""
    from sklearn.decomposition import PCA

    random = np.random.default_rng(seed)
    chosen = [cases[row] for row in random.permutation(len(cases))[:_MOST_CASES]]
    parts = []
    for features in extract_all(patches.extractor, chosen, runner):
        weights = weights_in(features)
        count = min(_SAMPLED_PATCHES // len(chosen), int(np.count_nonzero(weights)))
        parts.append(patches_in(features)[random.choice(len(weights), count, replace=False, p=weights)])
    sample = np.concatenate(parts)
    spread = sample.std(axis=0)
    scale = 1 / (spread + 0.05 * spread.mean() + 1e-6)
    pca = PCA(2 * _DIMENSIONS, svd_solver="covariance_eigh").fit(sample * scale)
    projection = scale[:, None] * pca.components_.T / (pca.explained_variance_ + 1e-3) ** _WHITENING
    projection @= _without_context(sample @ projection, _context_shifts(patches, chosen, runner) @ projection)
    projection = projection @ PCA(_DIMENSIONS, svd_solver="covariance_eigh").fit(sample @ projection).components_.T
    offset = sample.mean(axis=0) @ projection
    embedded = unit(sample @ projection - offset)
    return Codebook(projection, offset, cluster(embedded, seed)), embedded


def _without_context(sample: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """A square matrix that damps each direction by how much of it comes from the rest of the picture."""
    from scipy.linalg import eigh

    spread = np.cov(sample.T) + 1e-4 * np.eye(sample.shape[1])
    foreign, directions = eigh(shifts.T @ shifts / (2 * len(shifts)), spread)
    return (directions * np.clip(1 - foreign, 0, 1) ** _DAMPING @ np.linalg.inv(directions)).astype(np.float32)


def _context_shifts(patches: PatchFeatures, cases: Sequence[Case], runner: Runner) -> np.ndarray:
    """(patch, feature): how patches change when they are set among other pictures' patches."""
    subjects = [Subject(case, device=runner.device) for case in cases[:_MOSAICS]]
    cuts = in_threads(patches.cut, subjects, runner.jobs)
    own = [patches_in(patches.extractor.fetch(subject, runner)) for subject in subjects]

    def of_mosaic(host: int) -> np.ndarray:
        mosaic = cuts[host]
        grid = np.array(mosaic.inside.shape)
        pairs = []
        for step, centre in enumerate(product(*(range(GRAFT_SIDE // 2, size - 2, GRAFT_SIDE) for size in grid))):
            donor = (host + 1 + step) % len(cuts)
            graft = Graft.of(cuts[donor], (np.multiply(centre, cuts[donor].inside.shape) // grid).tolist(), mosaic)
            mosaic = graft.cut
            pairs.append((own[donor][graft.before], graft.after))
        found = patches_in(patches.of_graft(mosaic, runner))
        return np.concatenate([found[:1] * 0, *(found[after] - before for before, after in pairs)])

    return np.concatenate(in_threads(of_mosaic, range(len(cuts)), runner.jobs))


def cluster(embedded: np.ndarray, seed: int) -> np.ndarray:
    """The common kinds of patch, and the rare ones that are least like them.

    k-means goes by numbers, so it would leave a small stamp or label to share a centre with some tissue.
    """
    centres = _k_means(embedded, _COMMON, seed)
    candidates = _k_means(embedded, min(_CANDIDATES, len(embedded) // _FEWEST_PATCHES), seed)
    cosines = embedded @ candidates.T
    nearest = cosines.argmax(axis=1)
    counts = np.bincount(nearest, minlength=len(candidates))
    for _ in range(_RARE):
        gains = cosines.max(axis=1) - (embedded @ centres.T).max(axis=1)
        mean_gains = np.bincount(nearest, gains, len(candidates)) / (counts + _FEWEST_PATCHES)
        centres = np.vstack([centres, candidates[mean_gains.argmax()]])
    return centres


def _k_means(embedded: np.ndarray, count: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "openmp"):  # its threads add up in any order, so results would vary
        return unit(KMeans(count, n_init=1, max_iter=25, random_state=seed).fit(embedded).cluster_centers_)
