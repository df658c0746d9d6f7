"""What the concept paper's Tables 3 and 4 and Figure 4 measure."""

from typing import Any

import cv2
import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.coding import encoded
from pellucid.evidence.concepts.network.audits import share_inside
from pellucid.evidence.concepts.network.reader import NetworkReader
from pellucid.evidence.concepts.network.trunk import depths_of
from pellucid.evidence.concepts.source import Concepts
from pellucid.runtime.extraction import extract_all
from pellucid.runtime.runner import Runner
from pellucid.validation.metrics import known_mean

_HIGH_ACTIVATION = 0.9  # a quantile of the training cases' activations
_COMMON_GRID = (14, 14)


def paper_measures(source: Concepts, training: Cohort, test: Cohort, runner: Runner) -> dict[str, Any]:
    """`regions` holds, for each concept that a test case has and is scored to have, its highly activated cells."""
    reader = source.reader
    assert isinstance(reader, NetworkReader)
    truth = encoded(source.concepts, test)
    training_maps = [
        reader.respond(seen).maps[0].numpy() for seen in extract_all(source.extractor, training.cases, runner)
    ]
    cuts = np.quantile(training_maps, _HIGH_ACTIVATION, axis=(0, 2, 3))
    probabilities = []
    shares = []
    regions: dict[str, dict[str, list[int]]] = {name: {} for name in test.concepts}
    patches: dict[str, list[np.ndarray]] = {name: [] for name in test.concepts}
    for row, seen in enumerate(extract_all(source.extractor, test.cases, runner)):
        reading = reader.respond(seen)
        probabilities.append(reading.concept_logits[0].sigmoid().numpy())
        shares.append(share_inside(reader.network, seen))
        for at in np.flatnonzero((truth[row] == 1) & (probabilities[-1] >= 0.5)):
            heat = reading.maps[0, at].numpy()
            name = test.concepts[at]
            if (heat > cuts[at]).any():
                regions[name][test.cases[row].id] = np.flatnonzero(cv2.resize(heat, _COMMON_GRID) > cuts[at]).tolist()
                patches[name].append(depths_of(seen)[0][0][heat > cuts[at]].mean(axis=0, dtype=float))
    known = ~np.isnan(truth)
    found = np.array(probabilities)[known]
    wanted = truth[known]
    hits = ((found >= 0.5) & (wanted == 1)).sum()
    inside = known_mean(shares)
    return {
        "f1": float(2 * hits / max((found >= 0.5).sum() + wanted.sum(), 1)),
        "l2": float(np.linalg.norm(found - wanted)),
        "inside": None if np.isnan(inside) else inside,
        "regions": regions,
        "cosine": {name: _mean_cosine(np.array(vectors)) for name, vectors in patches.items() if len(vectors) > 1},
    }


def _mean_cosine(vectors: np.ndarray) -> float:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return float((units @ units.T)[np.triu_indices(len(units), 1)].mean())
