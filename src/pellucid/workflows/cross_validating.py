"""Scoring a method by cross-validation."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Unpack

from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.model.classifier import Classifier
from pellucid.model.tables import fold_models
from pellucid.outcomes.evaluation import summarise
from pellucid.reading.covariates import with_settled_columns
from pellucid.report.evaluation_page import metrics_table
from pellucid.report.figures import study_figures
from pellucid.runtime.running import running
from pellucid.settings.commands import Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.crossing import cross_validate
from pellucid.validation.differential import checked_pools
from pellucid.workflows.arguments import cohort_from, public
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.evaluation_files import claim_evaluation, write_cases, write_results
from pellucid.workflows.gallery import patterns_of
from pellucid.workflows.held_out import folds_in_words, notes_on_folds, outer_folds
from pellucid.workflows.keywords import CrossvalKeywords, Data, Location
from pellucid.workflows.map_scores import with_map_scores
from pellucid.workflows.methods import methods_of
from pellucid.workflows.study import write_study
from pellucid.workflows.training import plan_training


@public(Scoring, Training, ReadOptions, Writing, Running)
def crossval(data: Data, out: Location | None = None, **options: Unpack[CrossvalKeywords]) -> Evaluation:
    """Cross-validate on `data`, stratified and by patient, without its test rows. `out` is a folder to write."""
    scoring = parsed(Scoring, options)
    settings = parsed(Training, options)
    cohort = cohort_from(data, options)
    columns_asked = subgroup_columns(cohort, scoring.by)
    outputs = claim_evaluation(out, cohort, parsed(Writing, options).overwrite)
    with running(parsed(Running, options)) as runner, outputs or nullcontext():
        plan = plan_training(with_settled_columns(cohort, columns_asked), settings, runner)
        drawn = outer_folds(plan, scoring.folds)
        notes = notes_on_folds(plan, len(drawn), scoring.allow_seen, runner)
        outcome = plan.learner.outcome
        pools = checked_pools(scoring.pool, plan.cohort.classes if settings.outcome in ("class", "grade") else ())
        crossed = cross_validate(plan.learner, plan.cohort, drawn, runner)
        cases = replace(plan.cohort, notes=notes)
        evaluation = summarise(outcome, cases, crossed.results, columns_asked, settings.covariates, pools)
        by_row: dict[int, Classifier] = {}
        for number, (fitted, (_, held)) in enumerate(zip(crossed.classifiers, drawn, strict=True), start=1):
            by_row |= dict.fromkeys(held.tolist(), replace(fitted, card=replace(fitted.card, name=f"of fold {number}")))
        classifiers = [by_row[row] for row, result in enumerate(crossed.results) if isinstance(result, Explanation)]
        evaluation = with_map_scores(evaluation, classifiers, runner)
        if outputs is not None:
            methods = methods_of(crossed.classifiers, vars(plan.learner.settings), folds_in_words(len(drawn)), notes[0])
            listing = write_cases(outputs, evaluation, classifiers, scoring.reports, runner)
            write_results(outputs, outcome, plan.cohort, crossed.results, evaluation)
            figures = study_figures({"": evaluation})
            write_study(
                outputs,
                "Cross-validation",
                evaluation,
                metrics_table(evaluation),
                figures,
                [fold_models(crossed.classifiers)],
                methods,
                listing,
                has_atlas=any(map(patterns_of, crossed.classifiers)),
            )
            outputs.remove(outputs.earlier_files())
    return evaluation
