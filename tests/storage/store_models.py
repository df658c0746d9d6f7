"""Writes the stored models of the current format, with synthetic inputs and their answers.

Run `python -m tests.storage.store_models` once for each new format version. A released one is never rewritten.
"""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import pellucid
from pellucid.anatomy.catalogue import anatomy_named
from pellucid.evidence.concepts.network.learner import NetworkSettings
from pellucid.evidence.concepts.source import ConceptLearner
from pellucid.evidence.domain import Domain
from pellucid.model.image_learner import ImageLearner
from pellucid.model.learner import ModelLearner
from pellucid.model.provenance import Provenance
from pellucid.networks.devices import seeded
from pellucid.outcomes.classes import Classes
from pellucid.runtime.runner import Runner
from pellucid.settings.training import Training
from pellucid.synthetic.cells import write_cells
from pellucid.synthetic.chests import write_chests
from pellucid.synthetic.lesions import write_lesions
from pellucid.validation.roster import Roster
from pellucid.workflows.demo import on_the_mark
from pellucid.writing.container import FORMAT_VERSION
from tests.recipes import with_columns, write_nodules, write_pairs, write_sheet
from tests.storage.backbone import in_float32, take_out_backbone


def tiny_concept_model(sheet, preset):
    """On an untrained backbone of a few thousand weights, to keep the file small."""
    settings = Training(
        preset=preset, backbone=("test_resnet",), masking="given", epochs=(10, 0, 0), losses={"mapping": 0}
    )
    cohort = replace(pellucid.read_data(sheet), classes=("nevus", "melanoma"))
    with seeded(0):
        skin = anatomy_named("skin")
        source = ConceptLearner(replace(NetworkSettings.of(settings, skin), pretrained=False))
        classifier = ModelLearner((ImageLearner({"concepts": source}, Domain(skin)),), settings, Classes()).fit(
            cohort, Runner()
        )
    return pellucid.Model(classifier, Provenance.of(settings, len(cohort), [Roster("")]))


def trained_models(scratch):
    nodules, lesions = write_nodules(scratch / "nodules"), write_lesions(scratch / "lesions", 40)
    chests = write_chests(scratch / "chests", 16)
    rated = with_columns(
        nodules,
        "rated.csv",
        age=lambda number, row: 50 + number * 7 % 23 + 6 * (number % 2),
        concept_bulk=lambda number, row: min(5, round(float(row["diameter"]) / 6)),
        concept_shape=lambda number, row: "wide" if float(row["diameter"]) > 22 else ("small", "middling")[number % 2],
    )
    followed = with_columns(
        nodules,
        "followed.csv",
        grade=lambda number, row: int(np.digitize(float(row["diameter"]), (9.5, 21))),
        time=lambda number, row: round(6000 / float(row["diameter"])) + 40 * (number % 5),
        event=lambda number, row: int(number % 4 != 2),
    )
    pairs = write_pairs(scratch / "pairs", 24)
    cells = write_cells(scratch / "cells", 48)
    marked = pellucid.train(cells)
    rejected = on_the_mark(marked, pellucid.read_data(cells).cases[1])
    verdicts = write_sheet(scratch / "patterns.csv", [("pattern", "keep"), *((name, "no") for name in rejected)])
    rated_cells = with_columns(cells, "rated.csv", concept_granules=lambda number, row: number % 2)
    paper = {"preset": "paper", "size": "4x32x32"}
    return {
        "measurements-lesion": (pellucid.train(nodules), nodules),
        "measurements-other": (pellucid.train(nodules, anatomy="other"), nodules),
        "measurements-lungs": (pellucid.train(chests), chests),
        "outcome-grade": (pellucid.train(followed, outcome="grade", columns={"label": "grade"}), followed),
        "outcome-number": (pellucid.train(followed, outcome="number", columns={"label": "diameter"}), followed),
        "outcome-survival": (pellucid.train(followed, outcome="survival", horizons=(200, 400)), followed),
        "several-images": (pellucid.train(pairs, positive="growing", evidence="measurements"), pairs),
        "concepts-scans": (pellucid.train(rated, covariates="age,site"), rated),
        "concepts-shipped-nodules": (pellucid.train(nodules, concepts_from="lung-nodules"), nodules),
        "concepts-dermoscopy": (pellucid.train(lesions, backbone="dermoscopy"), lesions),
        "concepts-dermoscopy-general": (pellucid.train(lesions), lesions),
        "concepts-pictures": (pellucid.train(rated_cells, evidence="concepts"), rated_cells),
        "patterns-revised": (pellucid.revise(marked, cells, verdicts), cells),
        "contours-default": (pellucid.train(nodules, evidence="contours"), nodules),
        "contours-paper-tree": (pellucid.train(nodules, **paper, head="tree"), nodules),
        **{f"concepts-{preset}": (tiny_concept_model(lesions, preset), lesions) for preset in ("default", "paper")},
    }


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, in_float32():
        os.environ["PELLUCID_CACHE"] = f"{scratch}/cache"  # an older one may hold what earlier code measured
        answers = {}
        for name, (model, sheet) in trained_models(Path(scratch)).items():
            case = pellucid.read_data(sheet).cases[1]
            model.save(folder / f"{name}.pellucid")
            files = {
                f"{role}:{image}": Path(shutil.copy(path, folder)).name
                for image, own in case.images.items()
                for role, path in (("path", own.path), ("mask", own.mask))
                if path
            }
            image, mask = files.get("path:image"), files.get("mask:image")
            if len(case.images) > 1:
                image = write_sheet(folder / f"{name}.csv", [files, files.values()]).name
            (report,) = model.predict(case)
            answers[name] = {
                "image": image,
                "mask": mask,
                "backbone": take_out_backbone(folder / f"{name}.pellucid"),
                "set": {column: case.columns[column] for column in model.classifier.sheet_columns},
                "prediction": report.prediction,
                "score": report.score,
                "answer": report.answer,
                "contributions": {part.name: round(part.contribution, 6) for part in report.contributions},
            }
        (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
