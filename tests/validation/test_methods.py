"""Each number and claim of methods.txt, against what the run's own models and results hold."""

import re

import pytest
from scipy.special import expit

import pellucid
from pellucid.model.heads import TreeHead
from pellucid.model.learner import ModelLearner
from pellucid.model.selection import REDUNDANT_CORRELATION
from pellucid.outcomes.numbers import COVERAGE
from tests.outcomes.cohorts import OPTIONS, with_outcomes
from tests.recipes import read_rows

RUNS = {
    "contours": {"evidence": "contours", "folds": 3, "seed": 7},
    "a sensitive tree": {"evidence": "measurements", "head": "tree", "sensitivity": 0.8, "folds": 2},
    "the contour paper": {"preset": "paper", "size": "4x32x32", "folds": 2},
    "grades with a covariate": {**OPTIONS["grade"], "evidence": "concepts", "covariates": "age", "folds": 4},
    "a number": {**OPTIONS["number"], "evidence": "measurements", "folds": 3},
    "survival": {**OPTIONS["survival"], "evidence": "measurements", "folds": 2},
}
REGRESSIONS = {"class": "logistic", "grade": "proportional-odds", "number": "linear", "survival": "Cox"}


def span(numbers):
    return str(min(numbers)) if min(numbers) == max(numbers) else f"{min(numbers)} to {max(numbers)}"


@pytest.fixture
def fits(monkeypatch):
    """Each fitted model, with its cases."""
    seen = []
    fit = ModelLearner.fit

    def watched(learner, cohort, runner):
        seen.append((fit(learner, cohort, runner), cohort))
        return seen[-1][0]

    monkeypatch.setattr(ModelLearner, "fit", watched)
    return seen


@pytest.mark.parametrize("run", RUNS)
def test_a_cross_validation(run, rated_nodules, fits, tmp_path):
    options = RUNS[run]
    sheet = with_outcomes(rated_nodules, lambda row: float(row["diameter"]) / 20 - 0.3)
    found = pellucid.crossval(sheet, tmp_path, reports=0, **options)
    text = (tmp_path / "methods.txt").read_text(encoding="utf-8")
    models = [model for model, _ in fits]
    outcome = options.get("outcome", "class")
    used = span([len({model.explainer.owners[column].name for column in model.head.columns}) for model in models])
    offered = span([len({owner.name for owner in model.explainer.owners if owner.priority}) for model in models])
    claims = [
        f"Pellucid {pellucid.__version__}",
        *(source.account for source in models[0].sources),
        f"chosen in {span([model.stability.folds for model in models])} inner folds",
        f"held-out scores of {span([len(cohort) for _, cohort in fits])} training cases",
        f"each of {len(models)} stratified folds",
        f"The seed was {options.get('seed', 0)}.",
        f"Each of {len(found.cases)} cases was scored by the one of {len(models)} models",
        "95% interval",
    ]
    if isinstance(models[0].head, TreeHead):
        claims += [
            f"A decision tree asked about {used} of the {offered} variables. Its depth, of 1 to 4,",
            "sensitivity of 0.8",
        ]
    elif options.get("preset"):
        claims += [f"Ridge logistic regression combined all {used} variables"]
    else:
        sizes = "3 to 20" if run == "contours" else "3 to 10"
        claims += [f"Ridge {REGRESSIONS[outcome]} regression", f"combined {used} of {offered} eligible variables"]
        claims += [f"correlated by {REDUNDANT_CORRELATION}", f"the most that could be added ({sizes}"]
    claims += {"number": [f"conformal {COVERAGE:.0%}"], "survival": ["by time 200 and time 400"]}.get(outcome, [])
    for claim in claims:
        assert claim in text
        text = text.replace(claim, "")
    assert not re.findall(r"\d", text)
    if outcome == "class" and "sensitivity" not in options:
        assert "the threshold was the share of malignant among them" in text
        for model, cohort in fits:
            share = cohort.targets.mean()
            assert expit(model.rule.threshold) == pytest.approx(share)
    assert ("(AUC)" in text, "kappa" in text, "concordance" in text) == (
        "auc" in found.metrics,
        "quadratic_kappa" in found.metrics,
        "concordance" in found.metrics,
    )
    filled, left = (
        {item for row in read_rows(path) for item in row["Items"].split(", ")}
        for path in sorted((tmp_path / "tables").glob("tripod*"), reverse=True)
    )
    assert {"12g", "13", "16", "22", "23b"} <= left and not filled & left
    assert not list((tmp_path / "tables").glob("*whole-model*"))
