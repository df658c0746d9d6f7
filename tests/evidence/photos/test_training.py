from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch

import pellucid
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.core.coding import encoded
from pellucid.core.errors import InputError
from pellucid.evidence.concepts.network.feeds import FrozenFeatures, Squares
from pellucid.evidence.concepts.network.learner import NetworkSettings
from pellucid.evidence.concepts.network.phrases import glove_vectors, sentence_vectors
from pellucid.evidence.concepts.network.training import Stage, Trainer, TrainingSetup
from pellucid.evidence.concepts.variables import concept_variables
from pellucid.networks.backbone import Backbone
from pellucid.networks.checkpoints import Checkpoints
from pellucid.networks.epochs import Epochs
from pellucid.networks.tensors import weights_of
from pellucid.runtime.runner import Runner
from pellucid.settings.fields import parsed
from pellucid.settings.training import Training
from tests.recipes import SMALL_NETWORK, with_columns

PAPER = {**SMALL_NETWORK, "preset": "paper", "losses": {}}


@pytest.fixture
def few(lesions):
    return pellucid.read_data(lesions).take(range(16))


def test_each_stage_changes_just_its_own_weights(few):
    learner, runner = NetworkSettings.of(parsed(Training, {**PAPER, "epochs": (1, 1, 1)}), Skin()), Runner()
    trunk = learner.trunk()
    frozen = FrozenFeatures(trunk, few.cases, runner)
    truth = encoded(concept_variables(few, ""), few)
    setup = TrainingSetup(learner.settings, few, truth, np.eye(4, dtype=np.float32), 0, Checkpoints(None, ""), runner)
    trainer = Trainer(setup, trunk, frozen, (np.arange(12), np.arange(12, 16)))
    parts = {
        "backbone": trunk,
        "encoder": trainer.network.encoder,
        "embeddings": trainer.objective,
        "classifier": trainer.classifier,
    }
    expected = {Stage.ENCODER: parts.keys() - {"backbone"}, Stage.WHOLE: set(parts), Stage.CLASSIFIER: {"classifier"}}
    for stage, moving in expected.items():
        before = {name: weights_of(part) for name, part in parts.items()}
        trainer.run(stage, Squares(trunk, few.cases, runner))
        changed = {
            (name, key)
            for name, part in parts.items()
            for key, array in weights_of(part).items()
            if not np.array_equal(array, before[name][key])
        }
        assert {name for name, _ in changed} == moving
        assert not any("running_" in key for _, key in changed)
    assert [record["stage"] for record in trainer.history] == ["encoder", "whole", "classifier"]
    assert trainer.history[0].keys() >= {
        "classification",
        "uniqueness",
        "semantic",
        "counter",
        "coherence",
        "validation",
    }


def test_a_frozen_backbone_runs_once_for_each_image_and_view(few, monkeypatch):
    images, forward = [], Backbone.forward
    monkeypatch.setattr(Backbone, "forward", lambda self, batch: images.append(len(batch)) or forward(self, batch))
    pellucid.train(few, **PAPER, epochs=(5, 0, 2), cache=False)
    assert sum(images) == 8 * len(few)


@pytest.mark.parametrize("stopped_after", [2, 4])
def test_a_stopped_run_goes_on_from_its_last_epoch_to_the_same_model(few, monkeypatch, stopped_after):
    whole = pellucid.train(few, **PAPER, epochs=(3, 2, 1))
    epochs, train = [], Trainer._train

    def interruptible(*arguments):
        epochs.append(1)
        if len(epochs) == stopped_after + 1:
            raise KeyboardInterrupt
        return train(*arguments)

    monkeypatch.setattr(Trainer, "_train", interruptible)
    with pytest.raises(KeyboardInterrupt):
        pellucid.train(few, **PAPER, epochs=(3, 2, 1))
    resumed = pellucid.train(few, **PAPER, epochs=(3, 2, 1))
    assert len(epochs) == 6 + 1
    assert resumed.history == whole.history
    assert resumed.predict(few.cases[0])[0].score == whole.predict(few.cases[0])[0].score


def test_a_stage_stops_early_and_keeps_its_best_weights():
    layer, losses = torch.nn.Linear(1, 1), [5, 3, 4, 4, 1]

    def epoch(history):
        layer.bias.data.fill_(len(history))
        return {"validation": losses[len(history)]}

    history = Epochs("stage", 5, 2, 0).run(
        epoch, layer, torch.optim.Adam(layer.parameters()), Checkpoints(None, ""), Runner()
    )
    assert (len(history), layer.bias.item()) == (4, 1)


def test_partly_annotated_data_with_three_classes_trains(lesions):
    cohort, random = pellucid.read_data(lesions), np.random.default_rng(0)
    cases = tuple(
        replace(
            case,
            label="veiled" if case.concepts["blue veil"] else "dotted" if case.concepts["dark dots"] else "plain",
            concepts={name: value for name, value in case.concepts.items() if random.random() < 0.6},
        )
        for case in cohort.cases
    )
    cohort = replace(cohort, cases=cases, classes=("dotted", "plain", "veiled"))
    metrics = pellucid.evaluate(pellucid.train(cohort, **SMALL_NETWORK), cohort).metrics
    assert metrics["accuracy"].value > 0.9
    assert metrics["concept_auc"].value > 0.95


def test_glove_phrases_are_sums_without_and(tmp_path):
    (tmp_path / "glove.txt").write_text("dots 1 0\nand 9 9\nglobules 0 2\nblue 3 3\n")
    assert glove_vectors(["Dots and globules", "blue"], tmp_path / "glove.txt").tolist() == [[1, 2], [3, 3]]
    with pytest.raises(InputError, match="no vector for veil"):
        glove_vectors(["blue veil"], tmp_path / "glove.txt")


def test_any_name_gets_a_sentence_vector_near_those_that_mean_the_same():
    dots, spots, veil = (
        vector / np.linalg.norm(vector) for vector in sentence_vectors(("dark dots", "black spots", "voile bleu"))
    )
    assert dots @ spots > dots @ veil + 0.1


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_trained_on_a_gpu_decides_alike_on_a_cpu(few):
    model = pellucid.train(few, **PAPER, epochs=(3, 1, 1), device="cuda")
    on_gpu, on_cpu = (model.predict(few.cases[0], device=device, cache=False)[0].score for device in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.05)


def test_grades_and_levels_are_learnt_from_photographs_and_exported(lesions, tmp_path):
    def graded(number, row):
        return 1 + 2 * int(row["concept:dark dots"]) + 2 * int(row["concept:white scar"])

    def named(number, row):
        return "blue" if int(row["concept:blue veil"]) else "white" if int(row["concept:white scar"]) else "absent"

    cohort = pellucid.read_data(with_columns(lesions, "scaled.csv", concept_clutter=graded, concept_patch=named))
    cohort = replace(cohort, concepts=("clutter", "patch"))
    model = pellucid.train(cohort, **SMALL_NETWORK)
    metrics = pellucid.evaluate(model, cohort).metrics
    assert min(metrics[name].value for name in ("concept_spearman", "concept_balanced_accuracy")) > 0.8
    report = model.explain(cohort.cases[-1])
    found = {item.name: item for item in report.evidence}
    assert 1 <= found["clutter"].value <= 5
    assert found["patch"].value == cohort.cases[-1].concepts["patch"]
    model.export(tmp_path / "model.onnx")
    (score,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        ["score"], {"image": model.onnx_input(cohort.cases[-1])}
    )
    assert score[0] == pytest.approx(report.score, abs=1e-3)
    with pytest.raises(pellucid.PellucidError, match="yes/no concepts only"):
        pellucid.train(cohort, **PAPER)
