"""A head that a reader can believe."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import pellucid
from pellucid.core.cases import Case, Cohort
from pellucid.core.errors import UsageError
from pellucid.core.variables import Variable
from pellucid.model.fitting import COUNTS, ValueTable, sparse_heads
from pellucid.model.selection import REDUNDANT_CORRELATION, forward_selection
from pellucid.model.verdicts import chance_verdict
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.logistic import fit_logistic
from pellucid.validation.calibration import calibrate
from tests.recipes import write_nodules


def table_of(values, targets):
    return ValueTable.of(values, Classes(), targets, [Variable(str(at), "test") for at in range(values.shape[1])])


def test_selection_finds_the_signal_and_drops_its_copy():
    values = np.random.default_rng(0).standard_normal((300, 40))
    values[:, 8] = values[:, 7] + 0.01 * values[:, 8]
    chosen = forward_selection(
        values, values, (values[:, [7]] - values[:, [20]] > 0) * 1.0, 10, 10, np.ones(40), np.ones(40, bool)
    )
    assert set(chosen[:2]) in ({7, 20}, {8, 20})
    assert not {7, 8} <= set(chosen)
    for plainer in (7, 8):
        priority = np.where(np.arange(40) == plainer, 1, 0.7)
        assert forward_selection(values, values, (values[:, [7]] > 0) * 1.0, 10, 1, priority, np.ones(40, bool)) == [
            plainer
        ]


@pytest.mark.parametrize("classes", [2, 3])
def test_without_its_constraint_the_regression_is_scikit_learns(classes):
    random = np.random.default_rng(0)
    values = random.standard_normal((200, 5))
    targets = (values @ random.standard_normal((5, classes)) + random.gumbel(size=(200, classes))).argmax(axis=1)
    weights, baseline = fit_logistic(values, targets, 4.0, follow_trends=False)
    expected = LogisticRegression(alpha=4, tol=1e-8).fit(values, targets).predict_proba(values)
    np.testing.assert_allclose(softmax(values @ weights + baseline, axis=1), expected, atol=1e-3)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 4))
def test_variables_are_few_distinct_and_weighed_with_their_own_trend(seed, classes):
    random = np.random.default_rng(seed)
    hidden = random.standard_normal((150, 4))
    # Mixtures of a few causes, among which an unconstrained fit is full of suppressors.
    values = hidden @ random.standard_normal((4, 30)) + 0.3 * random.standard_normal((150, 30))
    targets = np.argsort(np.argsort(hidden[:, 0] + 0.5 * random.standard_normal(150))) * classes // 150
    for head in sparse_heads(table_of(values, targets)):
        standard = head.scaling.apply(values[:, head.columns])
        assert 0 < len(head.columns) <= COUNTS[-1]
        assert np.abs(np.triu(np.atleast_2d(np.corrcoef(standard.T)), 1)).max() < REDUNDANT_CORRELATION
        means = np.array([standard[targets == label].mean(axis=0) for label in range(classes)]).T
        for one in range(classes):
            assert ((head.weights - head.weights[:, [one]]) * (means - means[:, [one]]) >= -1e-12).all()


def test_a_model_says_when_size_alone_does_as_well_and_when_contours_stay_out(nodule_model, cli, tmp_path):
    nodule_model.save(tmp_path / "model")
    printed = cli("describe", tmp_path / "model")[1]
    assert nodule_model.evidence == ("measurements",)
    assert ("Size alone does as well" in printed, "Contours were left out" in printed) == (True, True)


def test_a_rare_third_class_is_weighed_by_its_rarity():
    random = np.random.default_rng(0)
    targets = random.choice(3, 3000, p=[0.48, 0.48, 0.04])
    scores = 1.3 * np.eye(3)[targets] + random.standard_normal((3000, 3))
    calibration, rule = calibrate(scores, targets, ("a", "b", "c"))
    chosen = rule.choose(calibration.apply(scores))
    assert np.ptp([np.mean(chosen[targets == label] == label) for label in range(3)]) < 0.12


def test_a_sensitivity_needs_enough_positives(nodules):
    with pytest.raises(UsageError, match=r"at least 19 positive cases.*there are 12"):
        pellucid.train(nodules, sensitivity=0.95)


def test_a_sensitivity_that_would_call_everything_positive_is_refused(tmp_path):
    cohort = pellucid.read_data(write_nodules(tmp_path, 60, seed=9))
    cases = tuple(replace(case, label="malignant") if at % 10 == 0 else case for at, case in enumerate(cohort.cases))
    with pytest.raises(UsageError, match="every case would be called malignant"):
        pellucid.train(replace(cohort, cases=cases), head="tree", sensitivity=0.97, evidence="measurements")


@pytest.mark.parametrize("seed", range(1, 7))
def test_under_its_constraint_no_allowed_step_improves_the_fit(seed):
    random = np.random.default_rng(seed)
    targets = np.arange(90) % 2
    # Correlated columns press weights against their trends, and the last seeds part the classes wholly.
    values = random.normal(size=(90, 8)) @ (random.normal(size=(8, 8)) + 1) + seed * targets[:, None] * random.random(8)
    standard = (values - values.mean(0)) / values.std(0)
    weights, baseline = fit_logistic(standard, targets, 3.0, follow_trends=True)
    errors = targets - softmax(standard @ weights + baseline, axis=1)[:, 1]
    gains = (errors @ standard - 3.0 * weights[:, 1]) * np.sign(targets @ standard)
    assert (weights[:, 1] == 0).any()
    assert gains.max() < 0.02
    assert gains[weights[:, 1] != 0].min() > -0.02


def test_a_few_patients_with_many_cases_of_both_classes_can_beat_chance_and_with_one_class_each_cannot():
    truth = np.arange(400) % 2
    scores = np.column_stack([np.zeros(400), 2 * truth + np.random.default_rng(0).normal(size=400)])

    def verdict(patients, scores):
        cases = (Case.of_file(str(at), Path(), label="ab"[truth[at]], patient=str(patients[at])) for at in range(400))
        return chance_verdict("patterns", scores, Classes(), Cohort(tuple(cases), ("a", "b")))

    assert not verdict(np.arange(400) // 100, scores)
    assert "chance" in verdict(np.arange(400) // 100, np.random.default_rng(1).permutation(scores))
    assert "chance" in verdict(np.arange(400) % 4, scores)
