"""Scoring a model on test cases."""

from contextlib import nullcontext
from typing import Unpack

from pellucid.core.results import Evaluation
from pellucid.outcomes.evaluation import summarise
from pellucid.reading.covariates import with_settled_columns
from pellucid.report.evaluation_page import metrics_table
from pellucid.report.figures import study_figures
from pellucid.runtime.running import running
from pellucid.settings.commands import Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.validation.differential import checked_pools
from pellucid.workflows.arguments import cohort_from, public
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.evaluation_files import claim_evaluation, write_cases, write_results
from pellucid.workflows.gallery import patterns_of
from pellucid.workflows.held_out import cases_to_score
from pellucid.workflows.keywords import Data, EvaluateKeywords, Location
from pellucid.workflows.map_scores import with_map_scores
from pellucid.workflows.methods import methods_of
from pellucid.workflows.model import Model
from pellucid.workflows.study import write_study


@public(Scoring, ReadOptions, Writing, Running)
def evaluate(model: Model, data: Data, out: Location | None = None, **options: Unpack[EvaluateKeywords]) -> Evaluation:
    """Score `model` on the test rows of `data`, or on all where there is no split. `out` is a folder to write."""
    scoring = parsed(Scoring, options)
    cohort = cohort_from(data, options)
    columns_asked = subgroup_columns(cohort, scoring.by)
    outputs = claim_evaluation(out, cohort, parsed(Writing, options).overwrite)
    with running(parsed(Running, options)) as runner, outputs or nullcontext():
        cohort = cases_to_score(model, cohort, runner, scoring.allow_seen)
        cohort = with_settled_columns(cohort, columns_asked)
        outcome = model.classifier.outcome
        pools = checked_pools(scoring.pool, model.classes if model.outcome != "survival" else ())
        results = list(model.classifier.predict(cohort.cases, runner))
        evaluation = summarise(outcome, cohort, results, columns_asked, model.classifier.sheet_columns, pools)
        classifiers = [model.classifier] * len(evaluation.cases)
        evaluation = with_map_scores(evaluation, classifiers, runner)
        if outputs is not None:
            training = f"The model was fitted to {model.provenance.case_count} cases."
            scored = f"It was then scored on {len(evaluation.cases)} " + (
                "cases, among which some of its training cases were allowed."
                if scoring.allow_seen
                else "other cases, which were checked against its training images and, where known, patients."
            )
            methods = methods_of(
                [model.classifier], model.provenance.options, training, scored, model.provenance.calibration
            )
            listing = write_cases(outputs, evaluation, classifiers, scoring.reports, runner)
            write_results(outputs, outcome, cohort, results, evaluation)
            figures = study_figures({"": evaluation})
            card = model.classifier.card
            write_study(
                outputs,
                "Evaluation",
                evaluation,
                metrics_table(evaluation),
                figures,
                [model.describe(), model.ratios()],
                methods,
                listing,
                card,
                has_atlas=bool(patterns_of(model.classifier)),
            )
            outputs.remove(outputs.earlier_files())
    return evaluation
