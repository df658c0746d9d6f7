"""Skin lesions: accuracy at home and at other clinics, maps against outlines, and steadiness.

`python -m benchmarks.skin DATA [PART ...]`, where a part is one of this module's functions.
"""

import csv
import sys
import zlib
from collections import Counter
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

import pellucid
from benchmarks.common import data_folder
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.core.cases import Case, Cohort, Split
from pellucid.core.photos import at_working_size
from pellucid.core.threads import in_threads
from pellucid.networks.segmentation.segmenter import dice
from pellucid.reading.subject import Subject
from pellucid.validation.steadiness import rotated

DATA = data_folder()
SEEDS = (0, 1, 2)
HAM_NEVI = 2000
# Derm7pt's concepts that are kinds of a structure which ISIC outlines.
KINDS = {
    "pigment network": ("typical pigment network", "atypical pigment network"),
    "globules": ("regular dots and globules", "irregular dots and globules"),
    "streaks": ("regular streaks", "irregular streaks"),
}


def report(title: str, evaluations: list) -> None:
    shown = ("auc", "balanced_accuracy", "sensitivity", "specificity", "concept_auc", "expected_calibration_error")
    means = {
        name: np.mean([run.metrics[name].value for run in evaluations])
        for name in shown
        if name in evaluations[0].metrics
    }
    print(f"{title}: {', '.join(f'{name} {mean:.3f}' for name, mean in means.items())}")
    unfamiliar = np.mean([bool(said.unfamiliar) for said in evaluations[0].explanations])
    count = len(evaluations[0].cases)
    auc = evaluations[0].metrics["auc"]
    print(f"  first run: {count} cases, AUC {auc}, {unfamiliar:.0%} unfamiliar", flush=True)


@cache
def derm7pt_models() -> list[pellucid.Model]:
    return [pellucid.train(DATA / "derm7pt", seed=seed) for seed in SEEDS]


def ham_sample() -> tuple[Cohort, list[int]]:
    """The first image of every melanoma and of a seeded sample of the nevi; and which of them were biopsied."""
    with (DATA / "ham10000/metadata.csv").open(newline="", encoding="utf-8") as file:
        firsts = {row["lesion_id"]: row for row in reversed(list(csv.DictReader(file)))}.values()
    melanomas = [row for row in firsts if row["diagnosis_3"].startswith("Melanoma")]
    nevi = [row for row in firsts if row["diagnosis_3"] == "Nevus"]
    rows = melanomas + [nevi[at] for at in np.random.default_rng(0).permutation(len(nevi))[:HAM_NEVI]]
    cases = {case.id: case for case in pellucid.read_data(DATA / "ham10000").cases}
    chosen = (
        replace(cases[row["isic_id"]], label="melanoma" if at < len(melanomas) else "nevus")
        for at, row in enumerate(rows)
    )
    biopsied = [at for at, row in enumerate(rows) if row["diagnosis_confirm_type"] == "histopathology"]
    return Cohort(tuple(chosen), ("nevus", "melanoma")), biopsied


def without_masks(cohort: Cohort) -> Cohort:
    return replace(cohort, cases=tuple(case.changed(mask=None) for case in cohort.cases))


def folds() -> None:
    report("Derm7pt's folds", [pellucid.crossval(DATA / "derm7pt", seed=seed) for seed in SEEDS])
    report(
        "  the network alone", [pellucid.crossval(DATA / "derm7pt", seed=seed, backbone="dermoscopy") for seed in SEEDS]
    )


def with_hairs(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Twelve dark, synthetic arcs across the photograph. They differ from those in the network's training."""
    size = np.array(pixels.shape[1::-1])
    steps = np.linspace(0, 1, 40)[:, None]
    hairy = pixels.copy()
    for start, bend, end in random.uniform(-0.1, 1.1, (12, 3, 2)) * size:
        points = (1 - steps) ** 2 * start + 2 * steps * (1 - steps) * bend + steps**2 * end
        cv2.polylines(hairy, [points.astype(np.int32)], False, (45, 30, 25), max(1, size[0] // 380), cv2.LINE_AA)
    return hairy


def steadiness() -> None:
    cohort = pellucid.read_data(DATA / "derm7pt")
    decide = pellucid.train(cohort.where(Split.TRAIN)).classifier.decide

    def kept(case: Case) -> list[bool]:
        subject = Subject(case)
        pixels = at_working_size(subject.photo.pixels)
        changed = (with_hairs(pixels, np.random.default_rng(zlib.crc32(case.id.encode()))), rotated(pixels, 45))
        before = decide(subject).prediction
        return [decide(subject.as_photo(each, None)).prediction == before for each in changed]

    hairs, turned = np.mean(in_threads(kept, cohort.where(Split.VALIDATION).cases, 2), axis=0)
    print(f"Derm7pt's validation cases: {hairs:.1%} of decisions kept under hairs, and {turned:.1%} at 45 degrees")


def derm7pt() -> None:
    models = derm7pt_models()
    report("Derm7pt's test cases", [pellucid.evaluate(model, DATA / "derm7pt") for model in models])
    for finding in pellucid.audit(models[0], DATA / "derm7pt", sample=1).findings[1:3]:
        print(f"  {finding.name}: {finding.meaning}")
    everything = pellucid.read_data(DATA / "derm7pt", classes="all")
    others = [case for case in everything.cases if case.label not in models[0].classes]
    said = models[0].predict(others)
    counts = Counter(case.label for case in others)
    for name in ("basal cell carcinoma", "seborrheic keratosis", None):
        own = [found for case, found in zip(others, said, strict=True) if name in (None, case.label)]
        shares = np.mean(
            [
                (one.prediction == "melanoma", bool(one.unfamiliar), one.prediction == "melanoma" or one.review)
                for one in own
            ],
            axis=0,
        )
        print(f"  {name or 'all others'} ({counts[name] or len(own)}): melanoma, unfamiliar, any {shares.round(2)}")


def other_clinics() -> None:
    ph2 = without_masks(pellucid.read_data(DATA / "ph2"))
    ham, biopsied = ham_sample()
    report("Derm7pt to PH2", [pellucid.evaluate(model, ph2) for model in derm7pt_models()])
    report("PH2, five folds", [pellucid.crossval(ph2)])
    report(
        "Derm7pt to HAM10000, biopsied", [pellucid.evaluate(model, ham.take(biopsied)) for model in derm7pt_models()]
    )


def diagnoses_alone() -> None:
    ham, biopsied = ham_sample()
    runs = [pellucid.crossval(ham, concepts_from="dermoscopy")]
    report("HAM10000 with --concepts-from dermoscopy", runs)
    scores = np.array([said.score for said in runs[0].explanations])
    print(f"  its biopsied lesions: AUC {roc_auc_score(ham.targets[biopsied], scores[biopsied]):.3f}")
    report("  fitted to the biopsied alone", [pellucid.crossval(ham.take(biopsied), concepts_from="dermoscopy")])


def maps() -> None:
    """The outlines are scored within the dermatologists' own lesion masks."""
    isic = pellucid.read_data(DATA / "isic2017", classes="nevus,melanoma").where(Split.VALIDATION)
    isic = replace(isic, cases=tuple(replace(case, split=None) for case in isic.cases))
    shipped = pellucid.train(without_masks(pellucid.read_data(DATA / "ph2")), concepts_from="dermoscopy")
    renamed = (
        case.changed(
            concepts={},
            outlines={kind: file for name, file in case.image.outlines.items() for kind in KINDS.get(name, ())},
        )
        for case in isic.cases[::3]
    )
    for model, cohort in ((shipped, isic), (derm7pt_models()[0], replace(isic, cases=tuple(renamed), concepts=()))):
        for table in pellucid.evaluate(model, cohort, allow_seen=True).tables[1:]:
            print(
                table.columns,
                *([round(cell, 3) if isinstance(cell, float) else cell for cell in row] for row in table.rows),
                sep="\n  ",
                flush=True,
            )
    for finding in pellucid.audit(shipped, isic.take(range(0, len(isic), 4)), sample=120, allow_seen=True).findings:
        print(f"isic2017, {finding.name}: {finding.meaning}")


def other_kinds() -> None:
    def spread(name: str, **options: object) -> list[Path]:
        cases = pellucid.read_data(DATA / name, **options).cases
        return [case.path for case in cases[:: len(cases) // 50][:50]]

    pictures = {
        "Derm7pt's test cases": [case.path for case in pellucid.read_data(DATA / "derm7pt").where(Split.TEST).cases],
        "PH2": [case.path for case in pellucid.read_data(DATA / "ph2").cases],
        **{name: spread(name) for name in ("blood-cells", "breast-ultrasound", "covid-slices")},
        "knees": spread("knees", columns={"label": "grade"}),
        "clinical photographs": spread("derm7pt", columns={"path": "clinic"}),
    }
    for name, paths in pictures.items():
        said = derm7pt_models()[0].predict(*paths)
        print(f"{name}: {sum(one.review for one in said)} of {len(said)} sent for review", flush=True)


def segmenter() -> None:
    cases = pellucid.read_data(DATA / "ph2").cases
    scores = np.array([dice(Skin().segment(subject), subject.photo_mask) for subject in map(Subject, cases)])
    flagged = np.array([bool(Skin().photo_view(Subject(case.changed(mask=None))).doubts) for case in cases])
    poor = scores / (2 - scores) <= 0.65
    print(f"The lesion finder on PH2: Dice {scores.mean():.3f}, with {flagged.sum()} flagged")
    print(f"  of the {poor.sum()} with a Jaccard of 0.65 or less, {flagged[poor].sum()} were flagged")


if __name__ == "__main__":
    parts = (folds, steadiness, derm7pt, other_clinics, diagnoses_alone, maps, other_kinds, segmenter)
    for part in parts:
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()
