"""What a journal asks for."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit
from sklearn.metrics import confusion_matrix, precision_score

import pellucid
from pellucid.validation.metrics import Predictions, intraclass_correlation, measure
from pellucid.validation.usefulness import calibration_line, net_benefits
from tests.recipes import read_rows, with_columns, write_nodules


@pytest.fixture(params=range(3))
def predictions(request):
    random = np.random.default_rng(request.param)
    log_odds = random.normal(-0.5, 2 + 2 * request.param, 300)
    targets = (random.random(300) < expit(0.6 * log_odds + 0.4)).astype(int)
    return Predictions.of_scores(
        np.column_stack([np.zeros(300), log_odds]), targets, (log_odds > -1).astype(int)
    ), log_odds


def test_predictive_values_are_scikit_learns(predictions):
    results, found = predictions[0], measure(predictions[0])
    for name, label in (("positive_predictive_value", 1), ("negative_predictive_value", 0)):
        assert found[name] == pytest.approx(precision_score(results.targets, results.predicted, pos_label=label))


def test_the_calibration_line_is_statsmodels(predictions):
    (results, log_odds), binomial = predictions, sm.families.Binomial()
    slope = sm.GLM(results.targets, sm.add_constant(log_odds), binomial).fit().params[1]
    intercept = sm.GLM(results.targets, np.ones(300), binomial, offset=log_odds).fit().params[0]
    found = {name: estimate.value for name, estimate in calibration_line(results, np.arange(300)).items()}
    assert found == pytest.approx({"calibration_slope": slope, "calibration_intercept": intercept})


def test_classes_that_are_wholly_apart_have_no_slope():
    results = Predictions.of_scores(np.array([[0, -2.0], [0, -1], [0, 1], [0, 3]]), np.array([0, 0, 1, 1]))
    assert calibration_line(results, np.arange(4))["calibration_slope"].value is None


def test_net_benefit_follows_from_scikit_learns_counts(predictions):
    results, log_odds = predictions
    for threshold, benefit, of_all in net_benefits(results)[1][::14]:
        for acted, expected in ((expit(log_odds) >= threshold, benefit), (np.ones(300), of_all)):
            (_, false), (_, true) = confusion_matrix(results.targets, acted) / 300
            assert expected == pytest.approx(true - false * threshold / (1 - threshold))


def test_the_intraclass_correlation_of_shrout_and_fleiss_example():
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
    assert intraclass_correlation(ratings) == pytest.approx(0.29, abs=0.005)


def test_a_cross_validation_writes_its_figures_tables_and_methods(rated_nodules, tmp_path):
    cohort = pellucid.read_data(rated_nodules, class_map={"malignant": "$x_{$ <b>"})
    pellucid.crossval(
        cohort, tmp_path, folds=3, by="site", reports=0, covariates="age", positive="$x_{$ <b>", sensitivity=0.9, seed=4
    )
    for name in ("roc", "calibration", "decision-curve"):
        assert ElementTree.parse(tmp_path / f"figures/{name}.svg").getroot().tag.endswith("svg")
        assert (tmp_path / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    table = {row[""]: row["All"] for row in read_rows(tmp_path / "tables/the-cohort.csv")}
    ages = np.array([float(case.columns["age"]) for case in cohort.cases])
    assert table.pop("age").startswith(f"{np.median(ages):g} (")
    assert table == {"Cases": "48", "Patients": "24", "site: A": "24 (50%)", "site: B": "24 (50%)"}
    methods = (tmp_path / "methods.txt").read_text()
    assert all(words in methods for words in ("3 stratified folds", "sensitivity of 0.9", "age", "seed was 4", "bulk"))
    items = [row["Items"] for path in tmp_path.glob("tables/tripod*") for row in read_rows(path)]
    assert {int(item.strip("abcdefg")) for listed in items for item in listed.split(", ")} == set(range(1, 28))
    assert "calibration_intercept" in json.loads((tmp_path / "metrics.json").read_text())


def test_compare_scores_test_rows_and_an_outside_cohort_in_pairs(nodules, tmp_path):
    sheet = with_columns(nodules, "split.csv", split=lambda number, row: "test" if number >= 16 else "train")
    rows = pellucid.read_data(write_nodules(tmp_path / "outside", 12, seed=3))
    # There the column says the opposite, which only scoring those cases can show.
    outside = replace(
        rows,
        cases=tuple(
            replace(case, columns={"diameter": str(40 - float(case.columns["diameter"]))}) for case in rows.cases
        ),
    )
    result = pellucid.compare(
        sheet, tmp_path / "out", baselines="diameter", folds=2, on_test=True, external=outside, evidence="measurements"
    )
    test, external = (result.held_out[part].entries["column:diameter"] for part in ("test", "external"))
    assert (len(test.evaluation.cases), test.figures["auc"].value) == (8, 1)
    assert (len(external.evaluation.cases), external.figures["auc_difference"].value) == (12, -1)
    assert -1 < external.figures["auc_difference"].high < 0
    assert all((tmp_path / "out" / part / "figures/auc.pdf").exists() for part in ("", "test", "external"))
    with pytest.raises(pellucid.PellucidError, match="trained on"):
        pellucid.compare(sheet, baselines="diameter", folds=2, external=nodules, evidence="measurements")
    with pytest.raises(pellucid.PellucidError, match="no test rows"):
        pellucid.compare(nodules, baselines="diameter", folds=2, on_test=True)
