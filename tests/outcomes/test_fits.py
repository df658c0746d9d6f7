"""With no penalty, each outcome's fit and metrics are those of a second library."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from pyro.distributions import OrderedLogistic
from scipy.stats import pearsonr
from sklearn import metrics

from pellucid.core.scale_rules import as_sides
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.grades import Grades
from pellucid.outcomes.numbers import Numbers
from pellucid.outcomes.survival import Survival
from pellucid.validation import agreement
from pellucid.validation.intervals import interval
from tests.outcomes.cohorts import cohort_of

RANDOM = np.random.default_rng(0)
COLUMNS = RANDOM.normal(size=(300, 3))
COLUMNS -= COLUMNS.mean(axis=0)
LATENT = COLUMNS @ [1.0, -0.6, 0.1]
ALONE = np.arange(300)
TIMES = np.floor(RANDOM.exponential(12 * np.exp(-LATENT)))  # with many ties, and events at time 0
EVENTS = RANDOM.random(300) < 0.7
FOLLOW_UP = np.column_stack([TIMES, EVENTS])
GRADES = np.digitize(LATENT + RANDOM.logistic(size=300), [-1.5, 0, 2])


def weights_of(outcome, targets):
    return outcome.fit_linear(COLUMNS, targets, 0.0, follow_trends=False)[0][:, 1]


def test_classes_are_statsmodels():
    assert weights_of(Classes(), GRADES // 2) == pytest.approx(
        sm.Logit(GRADES // 2, sm.add_constant(COLUMNS)).fit(disp=0).params[1:], abs=2e-3
    )


def test_grades_are_pyros():
    weights = torch.zeros(3, dtype=torch.double, requires_grad=True)
    cutpoints = torch.tensor([-1.0, 0, 1], dtype=torch.double, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, cutpoints], max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        value = -OrderedLogistic(torch.tensor(COLUMNS) @ weights, cutpoints).log_prob(torch.tensor(GRADES)).mean()
        value.backward()
        return value

    optimiser.step(loss)
    outcome = Grades(tuple("0123"))
    found = weights_of(outcome, GRADES)
    assert found == pytest.approx(weights.tolist(), abs=2e-3)
    scores = as_sides(COLUMNS @ found)
    calibration, rule = outcome.link(scores, outcome.labelled(cohort_of(label=GRADES)))
    theirs = OrderedLogistic(torch.tensor(COLUMNS[0]) @ weights, cutpoints).probs.tolist()
    assert list(rule.probabilities(calibration.apply(scores[0])).values()) == pytest.approx(theirs, abs=2e-3)
    assert np.bincount(rule.choose(calibration.apply(scores))).tolist() == np.bincount(GRADES).tolist()


def test_numbers_are_statsmodels():
    values = 5000 + 300 * (LATENT + RANDOM.normal(size=300))
    weights, baseline = Numbers("", ()).fit_linear(COLUMNS, values, 0.0, follow_trends=False)
    assert [baseline[1], *weights[:, 1]] == pytest.approx(sm.OLS(values, sm.add_constant(COLUMNS)).fit().params)


def test_survival_is_lifelines():
    table = pd.DataFrame(COLUMNS).assign(time=TIMES, event=EVENTS)
    theirs = CoxPHFitter().fit(table, "time", "event")
    outcome = Survival("", (5.0, 20.0), 5.0)
    found = weights_of(outcome, FOLLOW_UP)
    assert found == pytest.approx(theirs.params_.to_numpy(), abs=2e-3)
    scores = as_sides(COLUMNS @ found)
    calibration, rule = outcome.link(scores, outcome.labelled(cohort_of(time=TIMES, event=EVENTS)))
    risks = 1 - theirs.predict_survival_function(table[:1], [5, 20]).to_numpy().ravel()
    assert list(rule.risks(calibration.apply(scores[0])).values()) == pytest.approx(risks, abs=2e-3)


def test_the_metrics_are_other_libraries():
    guesses = np.digitize(LATENT, [-1, 0, 1])
    assert agreement.quadratic_kappa(GRADES, guesses, ALONE).value == pytest.approx(
        metrics.cohen_kappa_score(GRADES, guesses, weights="quadratic")
    )
    assert agreement.mean_absolute_error(GRADES, LATENT, ALONE).value == pytest.approx(
        metrics.mean_absolute_error(GRADES, LATENT)
    )
    assert agreement.pearson(GRADES, LATENT, ALONE).value == pytest.approx(pearsonr(GRADES, LATENT).statistic)
    assert agreement.concordance(guesses, TIMES, EVENTS, ALONE).value == pytest.approx(
        concordance_index(TIMES, -guesses, EVENTS)
    )


def test_kaplan_meier_curves_are_lifelines():
    from pellucid.outcomes.survival import _kaplan_meier

    times, shares = _kaplan_meier(FOLLOW_UP).steps[1:].T
    assert shares == pytest.approx(KaplanMeierFitter().fit(TIMES, EVENTS).survival_function_at_times(times).to_numpy())


@pytest.mark.parametrize("name", ["quadratic_kappa", "mean_absolute_error", "pearson", "concordance"])
def test_intervals_cover_where_each_patient_has_three_like_cases(name):
    def statistic(seed, patients):
        random = np.random.default_rng(seed)
        truth = random.integers(0, 4, patients).repeat(3)
        found = np.clip(truth + random.integers(-1, 2, patients).repeat(3), 0, 3)
        groups = np.arange(patients).repeat(3)
        if name == "concordance":
            return agreement.concordance(found, -truth, np.ones(len(truth), bool), groups)
        return getattr(agreement, name)(truth, found, groups)

    true = statistic(999, 3000).value
    found = [interval(statistic(seed, 50)) for seed in range(200)]
    assert 0.9 <= np.mean([item.low <= true <= item.high for item in found]) <= 1
    assert np.mean([item.high - item.low for item in found]) < 0.35
