"""How well a concept's map lies on its outline, beside two maps that know nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from pellucid.core.places import Heatmap
from pellucid.core.tables import Cell, Table
from pellucid.validation.metrics import auc, cell, known_mean

_SIDE = 192
_FOUND_FROM = 0.5
COLUMNS = ("Concept", "Outlined in", "Pixel AUC", "Of darkness", "Of distance from the border", "Jaccard")


@dataclass(frozen=True)
class MapScore:
    """Of one concept in one photograph, within the lesion."""

    aucs: tuple[float, ...]  # of the map, of darkness and of distance; NaN where the concept is absent
    shared: int
    either: int


def map_score(heatmap: Heatmap, pixels: np.ndarray, lesion: np.ndarray, outline: np.ndarray | None) -> MapScore:
    """The masks may be of any size that spans the photograph. No outline says that the concept is absent."""
    zoom = _SIDE / max(pixels.shape[:2])
    size = max(1, round(pixels.shape[1] * zoom)), max(1, round(pixels.shape[0] * zoom))

    def small(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image.astype(np.float32), size, interpolation=cv2.INTER_AREA)

    left, top, right, bottom = np.multiply(heatmap.box, zoom)
    across = (right - left) / heatmap.values.shape[1]
    down = (bottom - top) / heatmap.values.shape[0]
    to_small = np.array([[across, 0, left + across / 2 - 0.5], [0, down, top + down / 2 - 0.5]])
    heat = cv2.warpAffine(heatmap.values.astype(np.float32), to_small, size)
    inside = small(lesion) > 0.5
    truth = small(outline)[inside] > 0.5 if outline is not None else np.zeros(inside.sum(), bool)
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 5)
    aucs = tuple(auc(truth, values[inside]) for values in (heat, -small(pixels).mean(axis=2), depth))
    found = heat[inside] >= _FOUND_FROM
    return MapScore(aucs, int((found & truth).sum()), int((found | truth).sum()))


def map_table(scores: Mapping[str, Sequence[MapScore]]) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for name, own in scores.items():
        aucs = np.array([score.aucs for score in own])
        either = sum(score.either for score in own)
        jaccard = sum(score.shared for score in own) / either if either else None
        rows.append((name, int((~np.isnan(aucs[:, 0])).sum()), *(cell(known_mean(part)) for part in aucs.T), jaccard))
    note = (
        "Within the lesion. An AUC is the mean over the photographs in which the concept is outlined. Jaccard's index "
        "is of what a report outlines, over all photographs in which the concept is outlined or absent."
    )
    return Table("Maps against outlines", COLUMNS, tuple(rows), note)
