"""Nodules from one point: outlines and diagnoses in folds by patient, and the shipped network in whole chests.

`python -m benchmarks.points DATA WORK`. Each fold's network is trained into the folder WORK, unless it lies there.
"""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import ndimage

import pellucid
from benchmarks.common import FRESH_SEEDS, data_folder
from pellucid.anatomy.chest.anatomy import Chest
from pellucid.core.cases import Case, Point
from pellucid.core.errors import InputError
from pellucid.core.geometry import Geometry
from pellucid.networks.shipped import NODULES_1, Network
from pellucid.reading.points import outline_at
from pellucid.reading.subject import Subject
from pellucid.validation.folds import grouped_folds
from pellucid.writing.nifti import label_map_bytes

DATA = data_folder()
FOLDS = 3
FOLD_STEPS = 1600


def inner_point(subject: Subject, random: np.random.Generator) -> Point:
    """Any of the half of the mask's voxels that lie deepest."""
    inside = subject.regions.union
    (box,) = ndimage.find_objects(inside.view(np.uint8))
    depths = ndimage.distance_transform_edt(np.pad(inside[box], 1), subject.volume.spacing)[1:-1, 1:-1, 1:-1]
    voxel = random.choice(np.argwhere(depths >= np.median(depths[depths > 0]))) + [side.start for side in box]
    return Point(*subject.volume.geometry.to_patient(voxel).tolist())


def outlined(subject: Subject, network: Network, random: np.random.Generator) -> tuple[np.ndarray | None, float]:
    """With its Dice, which is 0 where the point was refused."""
    try:
        found = outline_at(inner_point(subject, random), subject.volume, subject.case.path, network)
    except InputError:
        return None, 0.0
    true = subject.regions.union
    return found, 2 * np.count_nonzero(found & true) / (found.sum() + true.sum())


def fold_network(cases: tuple[Case, ...], path: Path) -> Network:
    if not path.exists():
        from training.nodules.__main__ import read_chests
        from training.nodules.samples import Nodule
        from training.nodules.training import train

        path.write_bytes(train([Nodule.of(case) for case in cases], read_chests(DATA), FOLD_STEPS))
    return Network(str(path.absolute().with_suffix("")), hashlib.sha256(path.read_bytes()).hexdigest())


def in_folds(work: Path) -> None:
    cohort = pellucid.read_data(DATA / "lung-nodules/ratings.csv")
    random = np.random.default_rng(0)
    scores = []
    drawn = {}
    for number, (fitted, held) in enumerate(grouped_folds(cohort, FOLDS, 0)):
        network = fold_network(cohort.take(fitted).cases, work / f"fold-{number}.onnx")
        for row in held:
            subject = Subject(cohort.cases[row])
            found, dice = outlined(subject, network, random)
            scores.append(dice)
            if found is not None:
                (mask := work / f"{subject.case.id}.nii.gz").write_bytes(
                    label_map_bytes(found, subject.volume.geometry)
                )
                drawn[row] = subject.case.changed(mask=mask)
    print(f"lung-nodules: mean Dice {np.mean(scores):.3f}, with {len(cohort) - len(drawn)} refused and counted as 0")
    given = cohort.take(sorted(drawn))
    for name, cases in (("true masks", given.cases), ("points", tuple(drawn[row] for row in sorted(drawn)))):
        runs = [pellucid.crossval(replace(given, cases=cases), seed=seed) for seed in FRESH_SEEDS]
        print(f"  from {name}: AUC {np.mean([run.metrics['auc'].value for run in runs]):.3f}")


def tumours() -> None:
    cases = pellucid.read_data(DATA / "lung-survival", columns={"label": "died"}).cases
    random = np.random.default_rng(0)
    scores = np.array([outlined(_placed(Subject(case)), NODULES_1, random)[1] for case in cases])
    print(f"lung-survival: {np.mean(scores == 0):.0%} refused; median Dice {np.median(scores[scores > 0]):.2f}")


def _placed(subject: Subject) -> Subject:
    """These crops have no place in the patient, so they are given one."""
    volume = replace(subject.volume, geometry=Geometry(subject.volume.geometry.affine))
    return subject.as_scan(volume, dict(subject.regions.items()))


def no_nodule() -> None:
    """In a healthy chest that no network learnt from."""
    subject = Subject(Case.of_file("healthy", DATA / "covid-chests/Normal subjects/normal002"))
    volume = subject.volume
    lungs = ndimage.binary_erosion(Chest().segment(subject) > 0, np.ones((1, 7, 7)))
    kinds = {"aerated lung": lungs & (volume.voxels < -750), "vessels": lungs & (volume.voxels > -300)}
    kinds["the rest of the body"] = ~lungs & (volume.voxels > -200)
    for name, kind in kinds.items():
        refused = 0
        for place in volume.geometry.to_patient(np.random.default_rng(0).choice(np.argwhere(kind), 60)):
            try:
                outline_at(Point(*place), volume, subject.case.path)
            except InputError:
                refused += 1
        print(f"Points in {name}: {refused} of 60 refused")


if __name__ == "__main__":
    in_folds(Path(sys.argv[2]))
    tumours()
    no_nodule()
