"""Every outcome with every source."""

import json
from dataclasses import replace

import numpy as np
import pytest

import pellucid
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Features
from pellucid.synthetic.cells import write_cells
from tests.outcomes.cohorts import OPTIONS, reading, with_outcomes
from tests.recipes import SMALL_NETWORK, read_rows

SOURCES = {
    "measurements": ("scans", {"evidence": "measurements"}),
    "contours": ("scans", {"evidence": "contours"}),
    "concepts": ("scans", {"evidence": "concepts"}),
    "covariates": ("scans", {"evidence": "covariates", "covariates": "age"}),
    "a tree": ("scans", {"evidence": "measurements", "head": "tree"}),
    "patterns": ("pictures", {"resolution": 112}),
    "the concept network": ("photographs", {**SMALL_NETWORK, "epochs": (10, 0, 0)}),
}
COLUMNS = {
    "class": {"prediction", "p_malignant"},
    "grade": {"prediction", "p_mild", "p_moderate", "p_severe", "score"},
    "number": {"prediction", "low", "high"},
    "survival": {"score", "risk_200", "risk_400", "time", "event"},
}
MAIN = {"class": "auc", "grade": "quadratic_kappa", "number": "pearson", "survival": "concordance"}
FIGURES = {"class": "roc", "grade": "roc", "number": "agreement", "survival": "kaplan-meier"}


@pytest.fixture(scope="module")
def scans(rated_nodules):
    return with_outcomes(rated_nodules, lambda row: float(row["diameter"]) / 20 - 0.3)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    sheet = write_cells(tmp_path_factory.mktemp("cells"), 80)
    first = min(row["label"] for row in read_rows(sheet))
    return with_outcomes(sheet, lambda row: float(row["label"] == first))


@pytest.fixture(scope="module")
def photographs(lesions):
    return with_outcomes(lesions, lambda row: float(row["label"] == "melanoma"))


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("outcome", OPTIONS)
def test_the_sum_is_the_heads_own_score_and_survives_the_file(outcome, source, request, tmp_path):
    data, options = SOURCES[source]
    sheet = request.getfixturevalue(data)
    trained = pellucid.train(sheet, tmp_path / "model", **OPTIONS[outcome], **options)
    model = pellucid.load(tmp_path / "model")
    assert (model.outcome, model.describe(), model.ratios()) == (outcome, trained.describe(), trained.ratios())
    cohort = pellucid.read_data(sheet, **reading(outcome))
    cohort = cohort.where("train", "validation", None)
    for case in cohort.cases[:2]:
        report = model.explain(case)
        values = [
            own.read(case, own.extractor.extract(Subject(case)) if own.extractor else Features({})).values
            for own in model.classifier.sources
        ]
        ((against, favouring),) = model.classifier.head.class_scores(np.concatenate(values)[None])
        written = json.loads(json.dumps(report.to_dict(), allow_nan=False))
        total = written["baseline"] + sum(part["contribution"] for part in written["contributions"])
        assert total == pytest.approx(favouring - against, abs=1e-4)
        assert written["score"] == pytest.approx(total, abs=1e-4)
        assert report.headline in report.text and report.headline in report.to_html()
    least = 0.3 if outcome == "grade" else 0.55
    assert pellucid.evaluate(model, _unsplit(cohort), allow_seen=True).metrics[MAIN[outcome]].value > least


def _unsplit(cohort):
    return replace(cohort, cases=tuple(replace(case, split=None) for case in cohort.cases))


@pytest.mark.parametrize("outcome", OPTIONS)
def test_a_study_has_its_outcomes_own_files(outcome, scans, tmp_path):
    found = pellucid.crossval(
        scans, tmp_path, folds=3, by="site", reports=2, covariates="age", evidence="concepts", **OPTIONS[outcome]
    )
    assert found.metrics[MAIN[outcome]].value > 0.5
    assert COLUMNS[outcome] <= read_rows(tmp_path / "predictions.csv")[0].keys()
    assert MAIN[outcome] in json.loads((tmp_path / "metrics.json").read_text())
    assert (tmp_path / f"figures/{FIGURES[outcome]}.svg").exists()
    assert [row["site"] for row in read_rows(tmp_path / "tables/by-site.csv")] == ["A", "B"]
    assert read_rows(tmp_path / "tables/results-by-patient.csv")
    assert len(list((tmp_path / "cases").iterdir())) == 2
    assert found.to_frame().set_index("metric").loc[MAIN[outcome], "value"] == found.metrics[MAIN[outcome]].value


@pytest.mark.parametrize("outcome", ["grade", "number", "survival"])
def test_baselines_corrections_and_audits_serve_every_outcome(outcome, scans, tmp_path):
    options = {**OPTIONS[outcome], "evidence": "concepts"}
    baselines = "hc3-logistic,boosting,column:diameter"
    compared = pellucid.compare(scans, tmp_path / "compared", folds=2, baselines=baselines, **options)
    assert all(entry.figures[MAIN[outcome]].value > 0.4 for entry in compared.entries.values())
    assert f"{MAIN[outcome]}_difference_low" in compared.to_frame()
    with pytest.raises(pellucid.PellucidError, match="tells classes"):
        pellucid.compare(scans, baselines="r3d", **options)

    model = pellucid.train(scans, **options)
    report = model.explain(scans, case="4")
    assert report.correct({"bulk": 4, "tiny": False, "outline": "wide"}).score > report.score
    if marks := report.smallest_flip():
        assert report.correct(marks).prediction != report.prediction
    assert pellucid.audit(model, scans, sample=3, allow_seen=True, **reading(outcome))["leak"].concern is None
    for kind, name in (("nifti", "4/explanation.json"), ("json", "4.json")):
        model.explain_all(scans, tmp_path / kind, kind=kind, case="4")
        assert json.loads((tmp_path / kind / name).read_text())["outcome"] == outcome
