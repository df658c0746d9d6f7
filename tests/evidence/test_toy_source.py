"""A new kind of evidence is one file and one registration."""

import json
from dataclasses import dataclass

import numpy as np
import pytest

import pellucid
from pellucid.core.drawings import Drawing
from pellucid.core.variables import Variable
from pellucid.evidence import registry
from pellucid.evidence.source import Fitted, Reading, Source, SourceLearner
from pellucid.runtime.extraction import Extractor, extract_all
from pellucid.runtime.runner import Features
from pellucid.writing.container import Stored


def count_bright(subject):
    return Features({"count": np.array([(subject.volume.voxels > -400).sum()], dtype=float)})


EXTRACTOR = Extractor("bright voxels", count_bright)


@dataclass(frozen=True)
class Brightness(Source):
    typical: float
    variables = (Variable("brightness", "toy", meaning="Bright voxels, against the typical scan's"),)
    extractor = EXTRACTOR

    def read(self, case, features):
        return Reading(features.arrays["count"] / self.typical)

    def locate(self, subject, features, names):
        counts = (subject.volume.voxels > -400).sum(axis=(1, 2))
        box = np.array([[15.0, 15], [25, 15], [25, 25], [15, 25]])
        return {"brightness": Drawing(counts / counts.sum(), {int(counts.argmax()): [box]}, caption="A toy's box.")}

    def stored(self):
        return Stored("toy", {"typical": self.typical})


class BrightnessLearner(SourceLearner):
    def fit(self, cohort, folds, runner):
        counts = np.stack([found.arrays["count"] for found in extract_all(EXTRACTOR, cohort.cases, runner)])
        return Fitted(Brightness(float(np.median(counts))), counts / np.median(counts))


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    monkeypatch.setattr(registry, "_KINDS", dict(registry._KINDS))
    kind = registry.EvidenceKind(
        lambda request: BrightnessLearner(), lambda stored, anatomy: Brightness(**stored.settings)
    )
    registry.register("toy", kind)


def test_it_trains_predicts_saves_explains_and_shows_beside_the_others(rated_nodules, tmp_path, cli):
    model, page, data = (tmp_path / name for name in ("model", "a.html", "a.json"))
    assert cli("train", rated_nodules, "--out", model, "--evidence", "toy,measurements", "--covariates", "age")[0] == 0
    reports = pellucid.load(model).predict(rated_nodules)
    assert [report.prediction for report in reports] == ["benign", "malignant"] * 24
    for out in (page, data):
        assert cli("explain", model, rated_nodules, "--case", 1, "--out", out)[0] == 0
    parts = {part["kind"]: part for part in json.loads(data.read_text())["contributions"]}
    assert parts.keys() == {"toy", "measurements", "covariates"}
    assert parts["toy"]["contribution"] > 0
    assert all(
        words in page.read_text() for words in ("Bright voxels, against", "s box.", parts["measurements"]["meaning"])
    )
