"""Each table as a list of cells: what is run, how its figure is read, and what the paper printed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np

from pellucid.papers.tables import published
from pellucid.papers.tables.published import BACKBONES, DATA_SETS
from pellucid.papers.tables.runs import Result, Run, ScanRun, SkinRun
from pellucid.reading.datasets.dermoscopy import PAPER_CONCEPTS

_METHODS = {"black-box": None, "baseline": "um", "coherent": "umc"}
_INPUTS = ("raw", "segmenter", "manual")
_GAMMAS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


@dataclass(frozen=True, eq=False)
class GridCell:
    """For each seed, the runs whose results `read` turns into one figure."""

    place: dict[str, str]
    runs: list[tuple[Run, ...]]
    read: Callable[[Sequence[Result]], float | None]
    paper: float | None


@dataclass(frozen=True)
class GridScope:
    seeds: int
    backbones: Sequence[str]  # none for the paper's own
    sizes: Sequence[str]
    epochs: tuple[int, int, int]
    baseline_epochs: int
    word_vectors: Path | None

    def skin(
        self, data: str, masking: str, backbones: Sequence[str], losses: str | None, gamma: float | None = None
    ) -> list[tuple[Run, ...]]:
        """Settings that a run ignores are blanked, so that tables share every run that they can."""
        gamma = (gamma or (0.6 if data == "ph2" else 0.5)) if "c" in (losses or "") else 0.0
        epochs, tuning = (self.epochs, 0) if losses is not None else ((1, 0, 0), self.baseline_epochs)
        words = self.word_vectors if "m" in (losses or "") else None
        return [
            tuple(
                SkinRun(data, masking, backbone, losses, gamma, seed, epochs, tuning, words) for backbone in backbones
            )
            for seed in range(self.seeds)
        ]


def _figure(name: str, factor: float, results: Sequence[Result]) -> float | None:
    return None if results[0][name] is None else float(results[0][name] * factor)


def _printed(row: str, backbone: str, data: str) -> float | None:
    return float(row.split()[3 * BACKBONES.index(backbone) + DATA_SETS.index(data)]) if backbone in BACKBONES else None


def _accuracy(scope: GridScope) -> Iterator[GridCell]:
    for masking, method, backbone, data in product(_INPUTS, _METHODS, scope.backbones or BACKBONES, DATA_SETS):
        place = {"input": masking, "method": method, "backbone": backbone, "data": data}
        paper = _printed(published.ACCURACY[masking, method], backbone, data)
        yield GridCell(
            place, scope.skin(data, masking, [backbone], _METHODS[method]), partial(_figure, "accuracy", 100), paper
        )


def _detection(scope: GridScope) -> Iterator[GridCell]:
    for backbone, data, (name, row) in product(scope.backbones or BACKBONES, DATA_SETS, published.DETECTION.items()):
        runs = scope.skin(data, "segmenter", [backbone], "umc")
        yield GridCell(
            {"backbone": backbone, "data": data, "measure": name},
            runs,
            partial(_figure, name, 1),
            _printed(row, backbone, data),
        )


def _concept_prediction(scope: GridScope) -> Iterator[GridCell]:
    for backbone, data, ((method, name), row) in product(
        scope.backbones or BACKBONES, DATA_SETS, published.CONCEPT_PREDICTION.items()
    ):
        place = {"backbone": backbone, "data": data, "method": method, "measure": name}
        yield GridCell(
            place,
            scope.skin(data, "segmenter", [backbone], _METHODS[method]),
            partial(_figure, name, 1),
            _printed(row, backbone, data),
        )


def _cosine(concept: str, results: Sequence[Result]) -> float | None:
    found: float | None = results[0]["cosine"].get(concept)
    return found


def _dice(concept: str, results: Sequence[Result]) -> float | None:
    overlaps = [
        2 * len(set(one[case]) & set(other[case])) / max(len(one[case]) + len(other[case]), 1)
        for one, other in combinations([result["regions"].get(concept, {}) for result in results], 2)
        for case in sorted(one.keys() & other.keys())
    ]
    return float(np.mean(overlaps)) if overlaps else None


def _consistency(scope: GridScope) -> Iterator[GridCell]:
    backbones = scope.backbones or BACKBONES
    for data, concept in product(DATA_SETS, PAPER_CONCEPTS):
        paper = dict(zip((*BACKBONES, "dice"), published.CONSISTENCY.get(concept, (None,) * 4), strict=True))
        for backbone in backbones:
            place = {"data": data, "concept": concept, "measure": "cosine", "backbone": backbone}
            yield GridCell(
                place, scope.skin(data, "segmenter", [backbone], "umc"), partial(_cosine, concept), paper.get(backbone)
            )
        place = {"data": data, "concept": concept, "measure": "dice", "backbone": "all"}
        yield GridCell(place, scope.skin(data, "segmenter", backbones, "umc"), partial(_dice, concept), paper["dice"])


def _ablation(scope: GridScope) -> Iterator[GridCell]:
    for backbone, (name, row), data in product(
        scope.backbones or ["densenet201"], published.ABLATION.items(), DATA_SETS
    ):
        runs = scope.skin(data, "segmenter", [backbone], "".join(letter for letter in "umc" if letter in name))
        paper = float(row.split()[DATA_SETS.index(data)]) if backbone == "densenet201" else None
        yield GridCell(
            {"losses": name, "backbone": backbone, "data": data}, runs, partial(_figure, "accuracy", 100), paper
        )


def _inside(scope: GridScope) -> Iterator[GridCell]:
    for backbone, data, masking, method in product(
        scope.backbones or ["densenet201"], DATA_SETS, _INPUTS[:2], ("baseline", "coherent")
    ):
        place = {"input": masking, "method": method, "backbone": backbone, "data": data}
        yield GridCell(
            place, scope.skin(data, masking, [backbone], _METHODS[method]), partial(_figure, "inside", 100), None
        )


def _gamma(scope: GridScope) -> Iterator[GridCell]:
    for backbone, data, gamma in product(scope.backbones or ["densenet201"], DATA_SETS, _GAMMAS):
        runs = scope.skin(data, "segmenter", [backbone], "umc", gamma)
        yield GridCell(
            {"backbone": backbone, "data": data, "gamma": str(gamma)},
            runs,
            partial(_figure, "validation_accuracy", 100),
            None,
        )


def _contours(scope: GridScope) -> Iterator[GridCell]:
    measures = list(enumerate(("geometric_mean", "sensitivity", "specificity")))
    for size, (at, column), (line, name) in product(
        scope.sizes or published.CONTOUR_TABLE, enumerate(published.CONTOUR_COLUMNS), measures
    ):
        runs: list[tuple[Run, ...]] = [
            (ScanRun(column, size, seed, scope.baseline_epochs * ("3d" in column)),) for seed in range(scope.seeds)
        ]
        paper = float(published.CONTOUR_TABLE[size][line].split()[at]) if size in published.CONTOUR_TABLE else None
        yield GridCell({"size": size, "model": column, "measure": name}, runs, partial(_figure, name, 1), paper)


@dataclass(frozen=True)
class Layout:
    title: str
    cells: Callable[[GridScope], Iterator[GridCell]]
    note: str


LAYOUTS = {
    "concepts-1": Layout(
        "Concept paper, Table 1: accuracy in percent",
        _accuracy,
        f"The paper also quotes ExAID on Derm7pt, at {published.EXAID_ACCURACY:.2f}.",
    ),
    "concepts-2": Layout(
        "Concept paper, Table 2: detection of melanoma",
        _detection,
        "What the paper heads 'AUC' is balanced accuracy, and is set beside ours.",
    ),
    "concepts-3": Layout(
        "Concept paper, Table 3: concept prediction",
        _concept_prediction,
        "The paper's labels count an absent structure as regular or typical. "
        "Ours are the makers', so the figures do not compare.",
    ),
    "concepts-4": Layout(
        "Concept paper, Table 4: consistency of the concepts' places",
        _consistency,
        "A region is a map's cells above the 90th percentile of training activations. "
        "The paper does not say which data set it used.",
    ),
    "concepts-5": Layout(
        "Concept paper, Table 5: accuracy in percent, by loss",
        _ablation,
        "A is classification, u uniqueness, m mapping and c coherence.",
    ),
    "concepts-figure-4": Layout(
        "Concept paper, Figure 4: percent of the maps' mass in the lesion",
        _inside,
        "The paper shows pictures and no figure. "
        "The lesion is the true mask where there is one, and the segmenter's otherwise.",
    ),
    "concepts-gamma": Layout(
        "Concept paper, the search for gamma: validation accuracy in percent",
        _gamma,
        "The paper's choices lie between 0.3 and 0.9. Only validation cases count here.",
    ),
    "contours-1": Layout(
        "Contour paper, Table 1",
        _contours,
        "The paper's figures are for MosMedData, on what appears to be 43 test scans.",
    ),
}
