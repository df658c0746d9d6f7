"""On LIDC's nodules: how concepts agree with radiologists, and how steady the measurements are."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from benchmarks.common import FRESH_SEEDS, data_folder
from pellucid.anatomy.forms import Region
from pellucid.anatomy.general.cue_marks import leading_families
from pellucid.anatomy.lung_nodule.anatomy import LungNodule
from pellucid.anatomy.scan_view import ScanView
from pellucid.core.cases import Cohort
from pellucid.core.images import Volume
from pellucid.core.regions import LESION, Regions
from pellucid.evidence.concepts.cues.regression import CueRegression, fit_regression
from pellucid.reading.data import read_data
from pellucid.reading.images import read_volume
from pellucid.reading.masks import read_regions
from pellucid.settings.reading import ReadOptions
from pellucid.validation.folds import grouped_folds
from pellucid.validation.metrics import intraclass_correlation

# Each graded concept, and its column in readers.csv.
GRADES = {
    "spiculation": "spiculation",
    "lobulation": "lobulation",
    "margin sharpness": "margin",
    "solidity": "texture",
    "roundness": "sphericity",
}
CONCEPTS = (*GRADES, "calcification")
BINARY = [name not in GRADES for name in CONCEPTS]
NODULE = LungNodule()
CROSS = np.array([[[0, 1, 0], [1, 1, 1], [0, 1, 0]]], bool)


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_ratings(folder: Path) -> tuple[Cohort, np.ndarray]:
    """The cases, and the panel's mean as (case, concept)."""
    cohort = read_data(folder / "labels.csv", ReadOptions())
    rows = {row["id"]: row for row in rows_of(folder / "ratings.csv")}
    cells = [[rows[case.id][f"concept:{name}"] or "nan" for name in CONCEPTS] for case in cohort.cases]
    return cohort, np.array(cells, float)


def read_nodules(cohort: Cohort) -> list[tuple[Volume, np.ndarray]]:
    volumes = [read_volume(case.image) for case in cohort.cases]
    return [(volume, read_regions(case.mask, volume).union) for case, volume in zip(cohort.cases, volumes, strict=True)]


def view_of(volume: Volume, inside: np.ndarray) -> ScanView:
    return ScanView(volume, Regions({LESION: inside}, volume.geometry), Region.MASK, masked=True)


def out_of_fold(cohort: Cohort, cues: np.ndarray, truth: np.ndarray, seed: int) -> np.ndarray:
    read = np.empty_like(truth)
    for fitted, held in grouped_folds(cohort, 5, seed):
        read[held] = fit_regression(cues[fitted], truth[fitted], BINARY).predict(cues[held])
    return read


def agreement(folder: Path, cohort: Cohort, read: np.ndarray) -> dict[str, tuple[float, float]]:
    """With each rating set aside in turn, the correlation with the others' mean: the model's, and that rating's."""
    panels: dict[str, list[list[float]]] = {}
    for row in rows_of(folder / "readers.csv"):
        panels.setdefault(row["id"], []).append([float(row[column]) for column in GRADES.values()])
    triples = []
    for case, values in zip(cohort.cases, read, strict=True):
        panel = np.array(panels.get(case.id, []))
        if len(panel) > 1:
            triples += [(values[: len(GRADES)], own, (panel.sum(axis=0) - own) / (len(panel) - 1)) for own in panel]
    model, one, others = np.transpose(triples, (1, 2, 0))
    return {
        name: (spearmanr(model[at], others[at]).statistic, spearmanr(one[at], others[at]).statistic)
        for at, name in enumerate(GRADES)
    }


def moved(inside: np.ndarray) -> list[np.ndarray]:
    eroded = binary_erosion(inside, CROSS)
    return [inside, eroded if eroded.any() else inside, binary_dilation(inside, CROSS)]


def report_agreement(folder: Path, cohort: Cohort, cues: np.ndarray, names: Sequence[str], truth: np.ndarray) -> None:
    runs = [out_of_fold(cohort, cues, truth, seed) for seed in FRESH_SEEDS]
    agreements = [agreement(folder, cohort, read) for read in runs]
    rated = ~np.isnan(truth).any(axis=1)
    reader = fit_regression(cues, truth, BINARY)
    for at, name in enumerate(CONCEPTS):
        if name in GRADES:
            model, one = np.mean([found[name] for found in agreements], axis=0)
            panel = np.mean([spearmanr(read[rated, at], truth[rated, at]).statistic for read in runs])
            figures = f"with the other readers {model:.3f} (one radiologist {one:.3f}), with the panel {panel:.3f}"
        else:
            figures = f"AUC {np.mean([roc_auc_score(truth[rated, at], read[rated, at]) for read in runs]):.3f}"
        families = leading_families(dict(zip(names, reader.shares[:, at], strict=True)), name)
        print(f"{name}: {figures}; draws {' and '.join(families)}")


def report_steadiness(nodules: list[tuple[Volume, np.ndarray]], reader: CueRegression) -> None:
    outlines = [[(volume, mask) for mask in moved(inside)] for volume, inside in nodules]
    measurements = NODULE.variables(view_of(*nodules[0]).form)
    for work, names in (
        (lambda *nodule: NODULE.measure(view_of(*nodule), 1), [item.name for item in measurements]),
        (lambda *nodule: reader.predict(NODULE.cues(view_of(*nodule))[None])[0], CONCEPTS),
    ):
        values = np.array([[work(*outline) for outline in three] for three in outlines]).T
        print(
            "ICC:",
            ", ".join(f"{name} {intraclass_correlation(rows.T):.2f}" for name, rows in zip(names, values, strict=True)),
        )


def main() -> None:
    folder = data_folder() / "lung-nodules"
    cohort, truth = read_ratings(folder)
    nodules = read_nodules(cohort)
    cues = np.array([NODULE.cues(view_of(*nodule)) for nodule in nodules])
    report_agreement(folder, cohort, cues, NODULE.cue_names(view_of(*nodules[0]).form), truth)
    report_steadiness(nodules, fit_regression(cues, truth, BINARY))


if __name__ == "__main__":
    main()
