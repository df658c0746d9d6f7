"""Ratios, each class's own figures, and results by patient."""

import numpy as np
import pytest
from sklearn.metrics import recall_score, roc_auc_score

import pellucid
from pellucid.core.variables import Variable
from pellucid.model.explainer import Explainer
from pellucid.model.fitting import ValueTable, sparse_heads
from pellucid.model.ratios import ratio_table, weight_intervals
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.evaluation import summarise
from tests.outcomes.cohorts import cohort_of
from tests.recipes import random_explanation


def ratios(seed):
    """Each year of age multiplies the odds by 1.08, and thirty other variables are noise."""
    random = np.random.default_rng(seed)
    values = np.column_stack([random.normal(60, 12, 300), random.normal(size=(300, 30))])
    targets = (np.log(1.08) * (values[:, 0] - 60) + random.logistic(size=300) > 0).astype(int)
    owners = [Variable("age", "toy", unit="years"), *(Variable(f"noise {at}", "toy") for at in range(30))]
    table = ValueTable.of(values, Classes(), targets, owners)
    head = sparse_heads(table, (4,))[0]
    cohort = cohort_of(label=targets)
    rule = Classes().link(head.class_scores(values), cohort)[1]
    explainer = Explainer(owners, head, np.zeros((31, 2, 2)), rule)
    return ratio_table(explainer, Classes(), weight_intervals(head, table, cohort)).to_frame().set_index("Evidence")


def test_ratios_are_per_natural_unit_and_the_noise_that_was_chosen_is_no_finding():
    found = [ratios(seed) for seed in range(20)]
    assert {table.loc["age", "Per"] for table in found} == {"10 years"}
    assert np.median([table.loc["age", "Without shrinkage"] for table in found]) == pytest.approx(1.08**10, rel=0.1)
    assert all(1 < table.loc["age", "Low"] < 1.08**10 < table.loc["age", "High"] for table in found)
    assert sum(not ((table[1:].Low < 1) & (table[1:].High > 1)).all() for table in found) <= 2


def test_each_class_and_each_pool_has_its_own_figures():
    said = [random_explanation(seed, 4) for seed in range(80)]
    truth = np.random.default_rng(0).integers(0, 4, 80)
    cohort = cohort_of(label=[f"class {at}" for at in truth])
    found = summarise(Classes(), cohort, said, pools={"high": ["class 2", "class 3"]}).metrics
    called = np.array([int(item.prediction[-1]) for item in said])
    chances = np.array([list(item.probabilities.values()) for item in said])
    assert found["sensitivity:class 1"].value == pytest.approx(recall_score(truth == 1, called == 1))
    assert found["sensitivity:high"].value == pytest.approx(recall_score(truth > 1, called > 1))
    assert found["auc:high"].value == pytest.approx(roc_auc_score(truth > 1, chances[:, 2:].sum(axis=1)))


def test_why_not_adds_up_to_the_log_odds_between_two_classes():
    said = random_explanation(0, 4)
    for name in said.rivals:
        margin = said.why_not(name)
        assert margin.score == pytest.approx(np.log(said.probability / said.probabilities[name]))
        assert margin.score > margin.threshold
    with pytest.raises(pellucid.PellucidError, match="other classes"):
        said.why_not(said.prediction)


def test_a_patient_is_positive_where_any_case_is(nodules):
    found = pellucid.crossval(nodules, folds=3)
    table = next(table for table in found.tables if table.title == "Results by patient")
    # Each patient has one small nodule and one large.
    assert "12 patients" in table.note
    assert {row[0]: row[1] for row in table.rows} == {
        "AUC": None,
        "Balanced accuracy": None,
        "Accuracy": 1,
        "Sensitivity": 1,
        "Specificity": None,
    }
