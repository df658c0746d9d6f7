"""The concept method's time and memory, on two cores."""

import csv
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from pellucid.workflows.learners import concept_learner
from pellucid.workflows.options import Recipe

import pellucid
from benchmarks.common import best_seconds, command, data_folder
from pellucid.core.cases import Split
from pellucid.evidence.concepts.photos.feeds import FrozenFeatures, Squares
from pellucid.evidence.concepts.photos.training import Stage, Trainer, TrainingSetup
from pellucid.networks.checkpoints import Checkpoints
from pellucid.runtime.runner import Runner

DERM7PT = data_folder() / "derm7pt"


def default_training(folder: Path) -> None:
    """From an empty cache, which the second run then shares: its images are the same, listed ten times."""
    seconds, memory = command("train", DERM7PT, "--out", folder / "model", PELLUCID_CACHE=folder / "cache")
    print(f"Default training on Derm7pt: {seconds:.0f} s, {memory:.0f} MB")
    cohort = pellucid.read_data(DERM7PT).where(Split.TRAIN, Split.VALIDATION)
    with (folder / "tenfold.csv").open("w", newline="") as file:
        rows = [
            [case.path, case.label, *(int(case.concepts[name]) for name in cohort.concepts)] for case in cohort.cases
        ]
        csv.writer(file).writerows([["path", "label", *(f"concept:{name}" for name in cohort.concepts)], *rows * 10])
    tenfold = ("train", folder / "tenfold.csv", "--out", folder / "tenfold", "--epochs", "1,0,0")
    print(f"Ten times the images, one epoch: {command(*tenfold, PELLUCID_CACHE=folder / 'cache')[1]:.0f} MB")


def one_photograph(folder: Path) -> None:
    model, case = pellucid.load(folder / "model"), pellucid.read_data(DERM7PT).cases[0]
    extractor = model.classifier.extractor
    with torch.no_grad():
        bare = best_seconds(
            lambda: (extractor.segmenter(torch.rand(4, 3, 224, 224)), extractor(torch.rand(8, 3, 224, 224))), 7
        )
    whole = best_seconds(lambda: model.explain(case.path, cache=False).to_dict(), 7)
    print(f"One photograph to its explanation: {whole:.3f} s, {whole / bare:.2f} times the bare passes' {bare:.3f} s")


def frozen_stage() -> None:
    """The paper's first stage for all 100 epochs, on 16 images so that the slow way ends too."""
    cohort = replace(pellucid.read_data(DERM7PT, preset="paper").where(Split.TRAIN), classes=("nevus", "melanoma"))
    cohort, runner = cohort.take(np.linspace(0, len(cohort) - 1, 16).astype(int)), Runner()
    learner = concept_learner(Recipe(preset="paper"))
    extractor = learner.extractor().requires_grad_(False)
    setup = TrainingSetup(learner.settings, cohort, np.eye(8, dtype=np.float32), 0, Checkpoints(None, ""), runner)
    fold = (np.arange(16), np.arange(0))
    Trainer(setup, extractor, FrozenFeatures(extractor, cohort.cases, runner), fold).run(
        Stage.CLASSIFIER, Squares(extractor, cohort.cases, runner)
    )  # warms up
    started = time.perf_counter()
    frozen = FrozenFeatures(extractor, cohort.cases, runner)
    Trainer(setup, extractor, frozen, fold).run(Stage.ENCODER, frozen)
    cached = time.perf_counter() - started
    live = best_seconds(
        lambda: Trainer(setup, extractor, frozen, fold).run(Stage.ENCODER, Squares(extractor, cohort.cases, runner)), 1
    )
    print(f"Frozen stage: {cached:.1f} s with extraction, against {live:.1f} s uncached: {live / cached:.1f} times")


if __name__ == "__main__":
    frozen_stage()
    with tempfile.TemporaryDirectory() as scratch:
        default_training(Path(scratch))
        one_photograph(Path(scratch))
