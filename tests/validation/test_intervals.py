"""Intervals cover as often as they say, on seeded synthetic cohorts."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.stats import binomtest

import pellucid
from benchmarks.coverage import POPULATIONS, POSITIVES, coverage
from pellucid.validation.intervals import interval, mean_over
from tests.recipes import write_nodules


@pytest.mark.parametrize("positives", POSITIVES)
def test_every_interval_covers(positives):
    found = coverage(POPULATIONS["good"], positives, 800)
    assert len(found) == 20
    assert {name: share for name, (share, _) in found.items() if share < 0.93} == {}


def test_they_cover_where_patients_have_several_cases():
    found = coverage(POPULATIONS["several cases a patient"], 10, 400)
    assert min(share for share, _ in found.values()) >= 0.93


def test_they_are_no_wider_than_they_must_be_on_a_large_cohort():
    found = coverage(POPULATIONS["good"], 500, 20)
    assert found["sensitivity"][1] == pytest.approx(2 * 1.96 * np.sqrt(0.875 * 0.125 / 500), rel=0.1)
    assert found["auc"][1] < 0.025


@pytest.mark.parametrize(("hits", "count"), [(5, 5), (0, 7), (8, 10), (431, 500)])
def test_a_share_of_different_patients_gets_the_exact_interval(hits, count):
    found = interval(mean_over(np.ones(count, bool), np.arange(count) < hits, np.arange(count)))
    assert astuple(found) == pytest.approx((hits / count, *binomtest(hits, count).proportion_ci()))


def test_five_positives_that_were_all_found_prove_little(nodule_model, tmp_path):
    metrics = pellucid.evaluate(nodule_model, write_nodules(tmp_path, 10, seed=3)).metrics
    assert str(metrics["sensitivity"]) == "1.000 (0.478 to 1.000)"
    assert all(found.low < found.high for found in metrics.values() if found.value is not None)
