"""The concept method's accuracy on Derm7pt and PH2, its calibration, and what it flags as unfamiliar."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import skimage.data
from pellucid.workflows.learners import concept_learner
from pellucid.workflows.options import Recipe
from PIL import Image
from sklearn.datasets import load_sample_images

import pellucid
from benchmarks.common import data_folder
from pellucid.core.cases import Split
from pellucid.evidence.concepts.photos.audits import share_inside
from pellucid.networks.segmentation.segmenter import load_segmenter
from pellucid.networks.segmentation.training import mean_dice
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.validation.crossing import cross_validate, outer_folds

DATA = data_folder()
EVERYDAY = ("chelsea", "astronaut", "coffee", "rocket", "camera", "coins", "brick", "grass", "gravel", "page")


def report(title: str, evaluations: list) -> None:
    for name in evaluations[0].metrics:
        values = [evaluation.metrics[name].value for evaluation in evaluations]
        print(f"{title}, {name}: mean {np.mean(values):.3f} of {np.round(values, 3)}; {evaluations[0].metrics[name]}")


def everyday_photographs(folder: Path) -> Path:
    """The photographs that scikit-image and scikit-learn ship, whole and as two close-ups each."""
    photographs = [getattr(skimage.data, name)() for name in EVERYDAY] + load_sample_images().images
    for number, pixels in enumerate(photographs):
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        for name, part in {
            "whole": pixels,
            "corner": pixels[:rows, :columns],
            "middle": pixels[rows // 2 :, columns // 2 :][:rows, :columns],
        }.items():
            Image.fromarray(part).save(folder / f"{number}-{name}.png")
    return folder


def derm7pt() -> None:
    models = [pellucid.train(DATA / "derm7pt", seed=seed) for seed in range(3)]
    evaluations = [pellucid.evaluate(model, DATA / "derm7pt") for model in models]
    report("Derm7pt test", evaluations)
    eight = pellucid.read_data(DATA / "derm7pt", preset="paper")
    print(
        "The paper's eight concepts, AUC:",
        [str(pellucid.evaluate(model, eight).metrics["concept_auc"]) for model in models],
    )
    report("Derm7pt to PH2", [pellucid.evaluate(model, DATA / "ph2") for model in models])
    sensitive = pellucid.evaluate(pellucid.train(DATA / "derm7pt", sensitivity=0.9), DATA / "derm7pt").metrics
    print(f"--sensitivity 0.9: sensitivity {sensitive['sensitivity']}, specificity {sensitive['specificity']}")
    slices = pellucid.read_data(DATA / "covid-slices").take(range(0, 2481, 62))
    with tempfile.TemporaryDirectory() as scratch:
        flagged = {
            "own test cases": evaluations[0].explanations,
            "CT slices": models[0].predict(slices),
            "everyday photographs": models[0].predict(everyday_photographs(Path(scratch))),
        }
    for name, outcomes in flagged.items():
        print(f"Unfamiliar among {name}: {sum(bool(outcome.unfamiliar) for outcome in outcomes)} of {len(outcomes)}")
    for finding in pellucid.audit(models[0], DATA / "derm7pt", sample=40).findings:
        print(f"Audit, {finding.name}: {finding.meaning} {finding.figures}")


def ph2() -> None:
    report("PH2, five folds", [pellucid.crossval(DATA / "ph2")])
    cohort = pellucid.read_data(DATA / "ph2", paper_split=True)
    parts = [cohort.where(Split.VALIDATION), cohort.where(Split.TRAIN, Split.TEST)]
    dice = [mean_dice(load_segmenter(), part, Runner()) for part in parts]
    print(
        f"Dice on PH2: {np.average(dice, weights=list(map(len, parts))):.3f}; less its validation split {dice[1]:.3f}"
    )


def maps_inside_the_lesion() -> None:
    """Out of fold, against PH2's true masks."""
    cohort = replace(pellucid.read_data(DATA / "ph2"), classes=("nevus", "melanoma"))
    folds = outer_folds(cohort, 2, seed=0)
    with running({}) as runner:
        for masking in ("none", "segmenter"):
            for coherence, losses in (("with", {}), ("without", {"coherence": 0})):
                fitted = cross_validate(concept_learner(Recipe(masking=masking, losses=losses)), cohort, folds, runner)
                shares = [
                    share_inside(classifier, seen)
                    for classifier, (_, held) in zip(fitted.classifiers, folds, strict=True)
                    for seen in classifier.extractor.measure(cohort.take(held).cases, classifier.design.views, runner)
                ]
                print(f"Maps' mass inside, masking {masking}, {coherence} coherence: {np.mean(shares):.3f}")


if __name__ == "__main__":
    derm7pt()
    ph2()
    maps_inside_the_lesion()
