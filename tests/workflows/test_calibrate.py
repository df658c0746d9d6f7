from dataclasses import replace

import numpy as np
import pytest

import pellucid
from pellucid.model.heads import LinearHead
from tests.outcomes.cohorts import OPTIONS, reading, with_outcomes
from tests.recipes import read_rows, with_columns, write_nodules


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    return write_nodules(tmp_path_factory.mktemp("clinic"), 40, seed=3)


@pytest.fixture(scope="module")
def shifted(nodule_model):
    """It calls every nodule benign, as a model from a clinic with few cancers might."""
    head = nodule_model.classifier.head
    assert isinstance(head, LinearHead)
    head = replace(head, baseline=head.baseline - [0, 12])
    return replace(nodule_model, classifier=replace(nodule_model.classifier, head=head))


def test_it_mends_the_intercept_keeps_the_slope_and_records_its_cases(shifted, clinic, tmp_path, cli):
    shifted.save(tmp_path / "old")
    status, printed = cli("calibrate", tmp_path / "old", clinic, "--out", tmp_path / "new", "--sensitivity", 0.9)
    assert status == 0
    assert "slope is kept" in printed and "too few to be sure" in printed
    new = pellucid.load(tmp_path / "new")
    assert new.classifier.head.weights == pytest.approx(shifted.classifier.head.weights)
    with pytest.raises(pellucid.PellucidError, match="calibrated on 40 of these"):
        pellucid.evaluate(new, clinic)
    others = write_nodules(tmp_path / "others", 20, seed=4)
    assert pellucid.evaluate(shifted, others).metrics["sensitivity"].value == 0
    assert pellucid.evaluate(new, others, tmp_path / "study").metrics["sensitivity"].value >= 0.7
    assert "on 40 local cases" in (tmp_path / "study/methods.txt").read_text()


def test_before_and_after_are_out_of_fold(shifted, clinic):
    rows = {row[0]: row[1:] for row in pellucid.calibrate(shifted, clinic, sensitivity=0.9).before_and_after.rows}
    before, after = (float(text.split()[0]) for text in rows["Sensitivity"])
    assert before == 0
    assert 0.8 <= after < 1  # a threshold at one of the lowest scores misses that case once it is held out


def test_a_prevalence_moves_the_probabilities_and_no_decision(shifted, clinic, nodules):
    plain, rare = (pellucid.calibrate(shifted, clinic, prevalence=share).predict(nodules) for share in (None, 0.1))
    assert [said.prediction for said in plain] == [said.prediction for said in rare]
    assert [one.score - other.score for one, other in zip(plain, rare, strict=True)] == pytest.approx([np.log(9)] * 24)


def test_training_cases_and_too_few_cases_are_refused_and_test_rows_are_left(nodule_model, nodules, clinic):
    with pytest.raises(pellucid.PellucidError, match="was trained on 24"):
        pellucid.calibrate(nodule_model, nodules)
    with pytest.raises(pellucid.PellucidError, match="too few to calibrate"):
        pellucid.calibrate(nodule_model, pellucid.read_data(clinic).take(range(8)))
    split = with_columns(clinic, "split.csv", split=lambda number, row: "train" if number < 20 else "test")
    assert len(pellucid.evaluate(pellucid.calibrate(nodule_model, split), split).cases) == 20


@pytest.mark.parametrize("outcome", ["grade", "number", "survival"])
def test_other_outcomes_follow_a_clinic_whose_cases_are_worse(outcome, nodules, clinic):
    model = pellucid.train(with_outcomes(nodules, lambda row: float(row["diameter"]) / 20 - 0.3), **OPTIONS[outcome])
    worse = with_outcomes(clinic, lambda row: float(row["diameter"]) / 20 - 0.1)
    calibrated = pellucid.calibrate(model, worse, **reading(outcome))
    assert calibrated.before_and_after.rows
    old, new = (each.predict(worse).to_frame() for each in (model, calibrated))
    if outcome == "grade":
        assert sorted(new.prediction) == sorted(row["stage"] for row in read_rows(worse))
    else:
        column = "prediction" if outcome == "number" else "risk_200"
        assert new[column].mean() > old[column].mean() + (5 if outcome == "number" else 0.02)
