from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from pellucid.core.cases import Case, Cohort
from pellucid.validation.calibration import calibrate, threshold_for_sensitivity
from pellucid.validation.folds import grouped_folds
from pellucid.validation.intervals import interval, mean_over
from pellucid.validation.metrics import Predictions, measure


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_folds_keep_patients_together_and_every_class_in_each_fit(seed, classes):
    random = np.random.default_rng(seed)
    cases = tuple(
        Case.of_file(str(at), Path(), label=str(at % classes), patient=str(random.integers(30))) for at in range(90)
    )
    cohort = Cohort(cases, tuple(map(str, range(classes))))
    folds = grouped_folds(cohort, 5, seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(90))
    for fitted, held in folds:
        assert not set(cohort.groups[fitted]) & set(cohort.groups[held])
        assert len(set(cohort.targets[fitted])) == classes
        assert 10 <= len(held) <= 26


@pytest.mark.parametrize("classes", [2, 3])
def test_metrics_equal_scikit_learn(classes):
    random = np.random.default_rng(0)
    targets = random.integers(classes, size=200)
    probabilities = softmax((np.eye(classes)[targets] + random.standard_normal((200, classes))).round(), axis=1)
    predicted = probabilities.argmax(axis=1)
    found = measure(Predictions(targets, predicted, np.log(probabilities)))
    scores = probabilities[:, 1] if classes == 2 else probabilities
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(targets, scores, multi_class="ovr"), abs=2e-3)
    assert found["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(targets, predicted))
    assert found["sensitivity"] == pytest.approx(
        metrics.recall_score(targets, predicted, average="binary" if classes == 2 else "macro")
    )
    assert found["brier"] == pytest.approx(
        np.mean([metrics.brier_score_loss(targets == at, probabilities[:, at]) for at in range(classes)])
    )


def test_calibration_error_is_the_gap_between_promise_and_truth():
    results = Predictions(np.array([1, 1, 1, 0, 0]), np.ones(5, int), np.log([[0.05, 0.95]] * 4 + [[0.75, 0.25]]))
    assert measure(results)["expected_calibration_error"] == pytest.approx(0.8 * 0.2 + 0.2 * 0.25)


def test_intervals_widen_when_cases_share_a_patient():
    values = np.repeat(np.random.default_rng(0).random(20), 10)
    alone, shared = (
        interval(mean_over(np.ones(200, bool), values, groups)) for groups in (np.arange(200), np.arange(200) // 10)
    )
    assert shared.high - shared.low > 2.5 * (alone.high - alone.low)


def test_calibration_recovers_the_true_log_odds():
    random = np.random.default_rng(0)
    log_odds = random.normal(-1, 2, 20_000)
    targets = (random.random(20_000) < 1 / (1 + np.exp(-log_odds))).astype(int)
    calibration, rule = calibrate(np.column_stack([0 * log_odds, 5 * log_odds + 3]), targets, ("no", "yes"))
    assert calibration.scale == pytest.approx(0.2, abs=0.01)
    assert calibration.offsets[1] == pytest.approx(-0.6, abs=0.06)
    assert rule.threshold == pytest.approx(np.log(targets.mean() / (1 - targets.mean())))


def test_a_threshold_gives_its_sensitivity_on_new_cases():
    random = np.random.default_rng(0)
    assert 0.9 <= np.mean([1 - threshold_for_sensitivity(random.random(45), 0.9) for _ in range(2000)]) < 0.93
