"""What every classifier must do, baselines included, and what our own must do besides."""

import json
from dataclasses import replace

import numpy as np
import pytest

import pellucid
from pellucid.anatomy.catalogue import OTHER
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.core.cases import Case, Failure, Split
from pellucid.evidence.domain import Domain
from pellucid.outcomes.classes import Classes
from pellucid.papers.baselines.catalogue import PHOTO_BASELINES, SCAN_BASELINES, Baselines
from pellucid.papers.baselines.vectors import held_bytes
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Features
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.validation.metrics import auc
from tests.recipes import SMALL_NETWORK, write_nodules

OURS = {
    "contours": {"evidence": "contours"},
    "contours-or-measurements": {},
    "contours-and-measurements": {"evidence": "measurements,contours", "covariates": "site"},
    "contours-tree": {"evidence": "contours", "head": "tree"},
    "contours-paper": {"preset": "paper", "size": "4x40x40"},
    "concepts": SMALL_NETWORK,
    "concepts-paper": {**SMALL_NETWORK, "preset": "paper", "epochs": (25, 0, 2)},
}


@pytest.fixture(scope="module")
def tasks(nodules, lesions, tmp_path_factory):
    """Training and test cohorts, by method."""
    scans = [pellucid.read_data(sheet) for sheet in (nodules, write_nodules(tmp_path_factory.mktemp("new"), 12, 1))]
    photos = replace(pellucid.read_data(lesions), classes=("nevus", "melanoma"))
    return {"contours": scans, "concepts": (photos.where(Split.TRAIN), photos.where(Split.TEST))}


def assert_keeps_the_contract(classifier, test, least_auc):
    missing = Case.of_file("missing", test.cases[0].path.with_name("missing.png"))
    with running(Running()) as runner:
        first, failure, *rest = classifier.predict([test.cases[0], missing, *test.cases[1:]], runner)
        (alone,) = classifier.predict(test.cases[:1], runner.alone())
    explanations = [first, *rest]
    assert isinstance(failure, Failure)
    assert [explanation.id for explanation in explanations] == [case.id for case in test.cases]
    assert alone.score == pytest.approx(first.score, abs=1e-4)
    for explanation in explanations:
        assert sum(explanation.probabilities.values()) == pytest.approx(1)
        assert (explanation.prediction == test.classes[1]) == (explanation.score >= classifier.rule.threshold)
    assert auc(test.targets, np.array([explanation.score for explanation in explanations])) >= least_auc
    assert held_bytes(classifier) > 0


@pytest.mark.parametrize("name", OURS)
def test_our_models(name, tasks, tmp_path):
    training, test = tasks[name.split("-")[0]]
    model = pellucid.train(training, **OURS[name])
    assert_keeps_the_contract(model.classifier, test, least_auc=0.9)

    model.save(tmp_path / "model")
    content, case = (tmp_path / "model").read_bytes(), test.cases[0]
    assert not any(secret.encode() in content for secret in (training.cases[0].path.name, case.path.parent.parent.name))
    report = pellucid.load(tmp_path / "model").explain(case, cache=False)
    assert report.score == pytest.approx(model.predict(case)[0].score, abs=1e-6)
    assert report.picture.frames
    assert all(item.place is not None for item in report.evidence if item.name != "site")
    data = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    subject, values = Subject(case), []
    for source in model.classifier.sources:
        values += list(
            source.read(case, source.extractor.extract(subject) if source.extractor else Features({})).values
        )
    ((against, favouring),) = model.classifier.head.class_scores(np.array([values]))
    total = data["baseline"] + sum(part["contribution"] for part in data["contributions"])
    assert total == pytest.approx(favouring - against, abs=1e-4)
    assert model.describe().rows


@pytest.mark.parametrize("name", [*SCAN_BASELINES, "column:diameter"])
def test_scan_baselines(name, tasks):
    training, test = tasks["contours"]
    name += ":resnet18.a1_in1k" * name.startswith(("r2d", "r3d"))
    learner = Baselines(
        Training(), Domain(OTHER), photographs=False, outcome=Classes(), size=(3, 40, 40), epochs=1
    ).named(name)
    assert learner.black_box != name.startswith(("hc", "column"))
    with running(Running()) as runner:
        classifier = learner.fit(training, runner)
    if name.startswith("column"):
        assert [explanation.prediction for explanation in classifier.predict(test.cases, runner.alone())] == [
            case.label for case in test.cases
        ]
    else:
        assert_keeps_the_contract(classifier, test, least_auc=0.8)


@pytest.mark.parametrize("name", PHOTO_BASELINES)
def test_skin_baselines(name, tasks):
    training, test = tasks["concepts"]
    learner = Baselines(
        parsed(Training, SMALL_NETWORK), Domain(Skin()), photographs=True, outcome=Classes(), epochs=1
    ).named(name)
    assert learner.black_box == (name != "no-coherence")
    with running(Running()) as runner:
        assert_keeps_the_contract(learner.fit(training, runner), test, least_auc=0.8)


def test_cav_takes_over_the_network_that_cnn_tuned_and_is_charged_for_it(tasks, monkeypatch):
    training, test = tasks["concepts"]
    baselines = Baselines(
        parsed(Training, SMALL_NETWORK | {"seed": 7}), Domain(Skin()), photographs=True, outcome=Classes(), epochs=1
    )
    with running(Running()) as runner:
        training = training.take(range(30))
        tuned = baselines.named("cnn").fit(training, runner)
        monkeypatch.setattr("pellucid.networks.epochs.Epochs.run", None)
        heir, frozen = (baselines.named(name).fit(training, runner) for name in ("cav", "probe"))
        own, taken, start = (next(model.featurizer.describe(test.cases, runner)) for model in (tuned, heir, frozen))
    assert tuned.inherited_seconds == 0 < heir.inherited_seconds
    assert np.array_equal(own, taken)
    assert not np.allclose(own, start[0], atol=0.01)
