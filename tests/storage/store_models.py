"""Writes the stored models of the current format, with synthetic inputs and their answers.

Run `python -m tests.storage.store_models` once for each new format version. A released one is never rewritten.
"""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import pellucid
from pellucid.concepts.devices import seeded
from pellucid.concepts.learner import ConceptLearner
from pellucid.concepts.settings import PRESETS, Masking, Settings
from pellucid.core.runner import Runner
from pellucid.storage.model_file import FORMAT_VERSION
from pellucid.synthetic.lesions import write_lesions
from pellucid.workflows.options import Recipe
from pellucid.workflows.provenance import Provenance
from tests.recipes import write_nodules


def tiny_concept_model(sheet, preset):
    """On an untrained backbone of a few thousand weights, to keep the file small."""
    settings = PRESETS[preset]
    design = replace(settings.design, backbones=("test_resnet",), masking=Masking.GIVEN)
    losses = replace(settings.losses, semantic=0, counter=0)
    schedule = replace(settings.schedule, epochs=(10, 0, 0))
    cohort = replace(pellucid.read_data(sheet), classes=("nevus", "melanoma"))
    with seeded(0):
        classifier = ConceptLearner(Settings(design, losses, schedule), pretrained=False).fit(cohort, Runner())
    return pellucid.Model(classifier, Provenance.of(Recipe(preset=preset), "concepts", []))


def main():
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        nodules, lesions = write_nodules(Path(scratch, "nodules")), write_lesions(Path(scratch, "lesions"), 40)
        models = {
            "contours-default": (pellucid.train(nodules), nodules),
            "contours-paper-tree": (pellucid.train(nodules, preset="paper", size="4x32x32", head="tree"), nodules),
            "contours-paper": (pellucid.train(nodules, preset="paper", size="4x32x32"), nodules),
            **{f"concepts-{preset}": (tiny_concept_model(lesions, preset), lesions) for preset in PRESETS},
        }
        answers = {}
        for name, (model, sheet) in models.items():
            case = pellucid.read_data(sheet).cases[1]
            model.save(folder / f"{name}.pellucid")
            image, mask = (Path(shutil.copy(path, folder)).name for path in (case.path, case.mask))
            (report,) = model.predict(case)
            parts = {part.name: round(part.contribution, 6) for part in report.contributions}
            answers[name] = {
                "image": image,
                "mask": mask,
                "prediction": report.prediction,
                "score": report.score,
                "contributions": parts,
            }
        (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
