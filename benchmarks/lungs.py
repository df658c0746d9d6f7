"""The lungs against outlines, and their findings against radiologists' percents and against diagnoses."""

import csv
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import pellucid
from benchmarks.common import FRESH_SEEDS, data_folder
from pellucid.anatomy.chest.findings import measure
from pellucid.anatomy.chest.lungs.finding import find_lungs
from pellucid.anatomy.chest.view import ChestView
from pellucid.core.cases import ImageFile
from pellucid.reading.images import read_volume
from pellucid.reading.masks import read_regions


def rows_of(sheet: Path) -> list[dict[str, str]]:
    with sheet.open(newline="") as file:
        return list(csv.DictReader(file))


def outlines(folder: Path) -> None:
    scores = []
    for row in rows_of(folder / "cases.csv"):
        volume = read_volume(ImageFile(folder / row["path"]))
        lungs, infection = (read_regions(folder / row[part], volume).union for part in ("lungs", "infection"))
        found = find_lungs(volume).labels > 0
        scores.append((2 * (found & lungs).sum() / (found.sum() + lungs.sum()), found[infection].mean()))
        print(f"{folder.name} {row['id']}: Dice {scores[-1][0]:.3f}, infection kept {scores[-1][1]:.1%}")
    print(f"{folder.name}: mean Dice {np.mean(scores, axis=0)[0]:.3f}, least kept {np.min(scores, axis=0)[1]:.1%}")


def agreement(title: str, estimates: np.ndarray, percents: np.ndarray) -> None:
    pearson = np.corrcoef(estimates, percents)[0, 1]
    error = np.abs(estimates - percents).mean()
    print(f"{title}: Pearson {pearson:.3f}, mean absolute error {error:.1f} points")


def severity(folder: Path) -> None:
    rows = rows_of(folder / "labels.csv")
    volumes = (read_volume(ImageFile(folder / row["path"])) for row in rows)
    findings = [measure(ChestView.of(volume, find_lungs(volume))) for volume in volumes]
    table = np.array([list(values.values()) for values in findings])
    involvement = np.array([values["involvement"] for values in findings])
    percents = np.array([float(row["involvement_percent"]) for row in rows])
    folds = {"groups": [row["fold"] for row in rows], "cv": LeaveOneGroupOut()}
    agreement(f"{folder.name}, involvement", involvement, percents)
    agreement("  every second patient, not used to set its limits", involvement[1::2], percents[1::2])
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-1, 3, 9)))
    agreement(
        "  ridge on the findings, makers' folds",
        cross_val_predict(ridge, table, percents, **folds).clip(0, 100),
        percents,
    )
    runs = [pellucid.crossval(folder, seed=seed, positive="extensive") for seed in FRESH_SEEDS]
    most = max(len(said.evidence) for run in runs for said in run.explanations)
    auc = np.mean([run.metrics["auc"].value for run in runs])
    print(f"  the default model, five folds: AUC {auc:.3f}, from at most {most} findings")


def slices(folder: Path) -> None:
    """Its five blocks are the folds, whatever the seed."""
    for options in ({}, {"evidence": "measurements"}):
        auc = pellucid.crossval(folder, **options).metrics["auc"]
        model = pellucid.train(folder, **options)
        figures = pellucid.audit(model, folder, sample=200)["rotation"].figures
        kept = min(value for name, value in figures.items() if name.endswith("unchanged"))
        print(f"{folder.name}, from {' and '.join(model.evidence)}: AUC {auc}; kept at the worst angle {kept:.1%}")


if __name__ == "__main__":
    outlines(data_folder() / "covid-lungs")
    severity(data_folder() / "covid-severity")
    slices(data_folder() / "covid-slices")
