"""What a user relies on without being able to see it. Each test fails when its guarantee is broken."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import pellucid
from pellucid.core.coding import encoded
from pellucid.evidence.concepts.variables import graded_columns
from pellucid.evidence.features.learner import FeatureLearner
from pellucid.evidence.registry import kind_names
from pellucid.reading.subject import Subject
from pellucid.runtime.runner import Features
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.validation.folds import grouped_folds
from pellucid.validation.metrics import auc
from pellucid.workflows.training import plan_training
from tests.recipes import SMALL_NETWORK, write_nodules

# For each source that learns from labels: its kind, its data and its options.
LEARNING = {
    "cues": ("concepts", "rated_nodules", {}),
    "backbone": ("concepts", "lesions", {"backbone": "dermoscopy"}),
    "patches": ("concepts", "cells", {"resolution": 112}),
    "patterns": ("patterns", "cells", {"resolution": 112}),
    "network": ("concepts", "lesions", SMALL_NETWORK),
    "network in stages": ("concepts", "lesions", {**SMALL_NETWORK, "epochs": (20, 0, 1)}),
}
FIXED = ("measurements", "contours", "covariates")


def with_noise(cohort, seed=0):
    """Labels and concepts that are tosses of a coin."""
    random = np.random.default_rng(seed)
    names = tuple(f"toss {number}" for number in range(6))
    tosses = np.column_stack([random.permutation(len(cohort)) % 2 for _ in range(7)]).astype(bool).tolist()
    cases = tuple(
        replace(case, label=("no", "yes")[label], split=None, concepts=dict(zip(names, marks, strict=True)))
        for case, (label, *marks) in zip(cohort.cases, tosses, strict=True)
    )
    return replace(cohort, cases=cases, classes=("no", "yes"), concepts=names, scales={})


def fitted_source(cohort, kind, options):
    with running(Running()) as runner:
        plan = plan_training(cohort, parsed(Training, {"evidence": kind, **options}), runner)
        return plan.learner.images[0].sources[kind].fit(plan.cohort, grouped_folds(plan.cohort, 5, 0), runner)


def test_every_kind_of_evidence_is_tested_here():
    assert {*FIXED, *(kind for kind, _, _ in LEARNING.values())} == set(kind_names())


@pytest.mark.parametrize("name", LEARNING)
def test_a_source_that_learns_hands_the_head_held_out_values(name, request):
    kind, data, options = LEARNING[name]
    cohort = with_noise(pellucid.read_data(request.getfixturevalue(data)).take(range(40)))
    fitted = fitted_source(cohort, kind, options)
    if kind == "patterns":
        # A pattern may go with either class. Read in sample, the best one parts them almost wholly.
        assert max(abs(auc(cohort.targets, column) - 0.5) for column in fitted.values.T) < 0.3
        return
    truth = encoded(fitted.source.variables, cohort)[fitted.rows]
    assert np.nanmean([auc(*pair) for pair in zip(truth.T, fitted.values.T, strict=True)]) < 0.7


def test_a_case_s_own_ratings_do_not_reach_its_cues_values(rated_nodules):
    """This reader shrinks pure noise away, so the test above cannot see it leak."""
    cohort = pellucid.read_data(rated_nodules)
    with running(Running()) as runner:
        plan = plan_training(cohort, parsed(Training, {"evidence": "concepts"}), runner)
        folds = grouped_folds(plan.cohort, 5, 0)
        held = folds[0][1]
        cases = list(plan.cohort.cases)
        for row, other in zip(held, held[::-1], strict=True):
            cases[row] = replace(cases[row], concepts=plan.cohort.cases[other].concepts)
        one, other = (
            plan.learner.images[0].sources["concepts"].fit(each, folds, runner)
            for each in (plan.cohort, replace(plan.cohort, cases=tuple(cases)))
        )
    grades = graded_columns(one.source.variables)
    assert grades.any()
    assert one.values[held][:, grades] == pytest.approx(other.values[held][:, grades])


@pytest.mark.parametrize("kind", FIXED)
def test_the_other_sources_give_the_same_values_under_any_labels(kind, rated_nodules):
    cohort = pellucid.read_data(rated_nodules)
    options = {"covariates": "age"} if kind == "covariates" else {}
    one, other = (fitted_source(with_noise(cohort, seed), kind, options).values for seed in (0, 1))
    assert np.array_equal(one, other)


def test_the_threshold_and_the_probabilities_come_from_held_out_scores(tmp_path):
    """Among hundreds of contour features, some always fit tosses of a coin."""
    cohort = pellucid.read_data(write_nodules(tmp_path, 140, seed=5))
    found = []
    sureness = []
    for seed in range(4):
        model = pellucid.train(with_noise(cohort.take(range(40)), seed), evidence="contours", sensitivity=0.7)
        new = model.predict(cohort.take(range(40, 140)))
        found += [said.prediction == "yes" for said in new]
        sureness += [abs(said.probabilities["yes"] - 0.5) for said in new]
    assert np.mean(found) > 0.58
    assert np.mean(sureness) < 0.12


def test_no_fold_parts_a_patient_whether_it_scores_a_model_or_fits_one(nodules, monkeypatch):
    seen = []
    fit = FeatureLearner.fit
    monkeypatch.setattr(FeatureLearner, "fit", lambda *given: seen.append(given[1:3]) or fit(*given))
    pellucid.crossval(nodules, folds=3, evidence="measurements")
    patient = {case.id: case.patient for case in pellucid.read_data(nodules).cases}
    assert len(seen) == 3
    for cohort, folds in seen:
        people = np.array([patient[case.id] for case in cohort.cases])
        assert set(Counter(people).values()) == {2}
        assert not any(set(people[train]) & set(people[test]) for train, test in folds)


@pytest.mark.parametrize("head", ["linear", "tree"])
def test_the_contributions_sum_to_the_heads_own_score_for_three_classes_too(rated_nodules, head):
    cohort = pellucid.read_data(rated_nodules, columns={"label": "concept:outline"})
    classifier = pellucid.train(cohort, covariates="age", head=head).classifier
    with running(Running()) as runner:
        for case, said in zip(cohort.cases, classifier.predict(cohort.cases, runner), strict=True):
            subject = Subject(case)
            values = [
                source.read(case, source.extractor.fetch(subject, runner) if source.extractor else Features({})).values
                for source in classifier.sources
            ]
            scores = classifier.head.class_scores(np.concatenate(values)[None])[0]
            total = said.baseline + sum(part.contribution for part in said.contributions)
            assert [total, said.score] == pytest.approx([scores[said.contrast[0]] - scores[said.contrast[1]]] * 2)
