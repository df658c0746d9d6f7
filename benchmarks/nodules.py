"""On LIDC's nodules: each kind of evidence's accuracy, calcified nodules, and one pixel of the outline."""

import tempfile
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_dilation, binary_erosion, generate_binary_structure
from sklearn.metrics import roc_auc_score

import pellucid
from benchmarks.common import FRESH_SEEDS, data_folder
from pellucid.reading.subject import Subject
from pellucid.validation.folds import grouped_folds
from pellucid.writing.nifti import label_map_bytes

MOVES = {
    "a cross within each slice": generate_binary_structure(2, 1)[None],
    "a square within each slice": np.ones((1, 3, 3), bool),
}


def cross_validated(sheet: Path, **options: object) -> None:
    runs = [pellucid.crossval(sheet, seed=seed, **options) for seed in FRESH_SEEDS]
    auc, balanced = (np.mean([run.metrics[name].value for run in runs]) for name in ("auc", "balanced_accuracy"))
    said = [pair for run in runs for pair in zip(run.cases, run.explanations, strict=True)]
    contours = np.mean([any(item.variable.source == "contours" for item in found.evidence) for _, found in said])
    most = max(sum(any(item.effects) for item in found.evidence) for _, found in said)
    print(f"{sheet.name} {options}: AUC {auc:.3f}, balanced accuracy {balanced:.3f}, at most {most} weighed")
    print(f"  contours in {contours:.0%}; sent for review {np.mean([found.review for _, found in said]):.1%}")
    calcified = [found for case, found in said if case.concepts.get("calcification") and case.label == "benign"]
    if calcified:
        right = np.mean([found.prediction == "benign" for found in calcified])
        print(f"  benign and calcified, called benign: {right:.1%}")


def diagnoses_alone(folder: Path) -> None:
    """The default model of such a sheet. The shipped reader knows these nodules, so each fold builds its own."""
    rated = pellucid.read_data(folder / "ratings.csv")
    plain = pellucid.read_data(folder / "labels.csv")
    figures = []
    for seed in FRESH_SEEDS:
        scores = np.zeros(len(plain))
        for fitted, held in grouped_folds(plain, 5, seed):
            with tempfile.TemporaryDirectory() as scratch:
                pellucid.train(rated.take(fitted), reader := Path(scratch, "reader.pellucid"), evidence="concepts")
                model = pellucid.train(plain.take(fitted), concepts_from=reader, seed=seed)
            scores[held] = [said.score for said in model.predict(plain.take(held))]
        figures.append(roc_auc_score(plain.targets, scores))
    print(f"Diagnoses alone, with a reader from each fold: AUC {np.mean(figures):.4f}, by seed {np.round(figures, 3)}")


def borders(sheet: Path) -> None:
    """The masks are changed here, apart from the model's own test, and decided as new files."""
    cohort = pellucid.read_data(sheet)
    for name, structure in MOVES.items():
        changed, unflagged = np.zeros((2, 2))
        for fitted, held in grouped_folds(cohort, 5, FRESH_SEEDS[0]):
            model = pellucid.train(cohort.take(fitted))
            cases = cohort.take(held).cases
            drawn = model.predict(cases)
            for at, move in enumerate((binary_erosion, binary_dilation)):
                with tempfile.TemporaryDirectory() as folder:
                    moved = [_with_mask_moved(case, move, structure, Path(folder)) for case in cases]
                    flips = [
                        one
                        for one, other in zip(drawn, model.predict(moved), strict=True)
                        if one.prediction != other.prediction
                    ]
                changed[at] += len(flips) / len(cohort)
                unflagged[at] += sum(not one.review for one in flips) / len(cohort)
        print(f"Eroded and dilated by {name}: changed {changed.round(3)}, unflagged {unflagged.round(3)}")


def _with_mask_moved(case, move, structure, folder):
    subject = Subject(case)
    inside = move(subject.regions.union, structure)
    if not inside.any():
        return case
    (mask := folder / f"{case.id}.nii.gz").write_bytes(label_map_bytes(inside, subject.volume.geometry))
    return case.changed(mask=mask)


if __name__ == "__main__":
    folder = data_folder() / "lung-nodules"
    cohort = pellucid.read_data(folder / "labels.csv")
    diameters = [float(case.columns["diameter_mm"]) for case in cohort.cases]
    print(f"The sheet's diameter alone: AUC {roc_auc_score(cohort.targets, diameters):.3f}")
    cross_validated(folder / "ratings.csv")
    diagnoses_alone(folder)
    cross_validated(folder / "labels.csv")
    cross_validated(folder / "labels.csv", evidence="contours")
    borders(folder / "ratings.csv")
