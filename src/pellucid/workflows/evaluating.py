"""Scoring a model on test cases."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from pellucid.core.results import Evaluation
from pellucid.reading.covariates import with_settled_columns
from pellucid.report.evaluation_page import metrics_table
from pellucid.report.figures import study_figures
from pellucid.runtime.running import running
from pellucid.settings.commands import Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.validation.summary import summarise
from pellucid.workflows.arguments import Data, Location, Names, cohort_from, public
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.evaluation_files import claim_evaluation, write_cases, write_results
from pellucid.workflows.held_out import cases_to_score
from pellucid.workflows.map_scores import with_map_scores
from pellucid.workflows.model import Model
from pellucid.workflows.study import methods_of, write_study


@public(Scoring, ReadOptions, Writing, Running)
def evaluate(
    model: Model,
    data: Data,
    out: Location | None = None,
    by: Names = (),
    reports: int = 400,
    allow_seen: bool = False,
    *,
    columns: Mapping[str, str] | None = None,
    class_map: Mapping[str, str] | None = None,
    classes: Names = (),
    missing: Mapping[str, object] | None = None,
    real: Mapping[str, object] | None = None,
    series: str | int | None = None,
    spacing: str | float | Sequence[float] | None = None,
    override_spacing: bool = False,
    intensity: str | None = None,
    rois: Names | Mapping[str | int, str] = (),
    paper_split: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    device: str = "auto",
    cache: bool = True,
    progress: bool = False,
) -> Evaluation:
    """Score `model` on the test rows of `data`, or on all where there is no split. `out` is a folder to write."""
    given = locals()
    scoring, cohort = parsed(Scoring, given), cohort_from(data, given)
    columns_asked, outputs = subgroup_columns(cohort, scoring.by), claim_evaluation(out, cohort, overwrite)
    with running(parsed(Running, given)) as runner, outputs or nullcontext():
        cohort = cases_to_score(model, cohort, runner, scoring.allow_seen)
        cohort = with_settled_columns(cohort, columns_asked)
        outcomes = list(model.classifier.predict(cohort.cases, runner))
        evaluation = summarise(cohort, outcomes, columns_asked, model.classifier.sheet_columns)
        judges = [model.classifier] * len(evaluation.cases)
        evaluation = with_map_scores(evaluation, judges, runner)
        if outputs is not None:
            training = f"The model was fitted to {model.provenance.case_count} cases."
            scored = f"It was then scored on {len(evaluation.cases)} " + (
                "cases, among which some of its training cases were allowed."
                if scoring.allow_seen
                else "other cases, which were checked against its training images and, where known, patients."
            )
            methods = methods_of(model.classifier, model.provenance.options, training, scored)
            listing = write_cases(outputs, evaluation, judges, scoring.reports, runner)
            write_results(outputs, cohort, outcomes, evaluation)
            figures, card = study_figures({"": evaluation}), model.classifier.card
            write_study(
                outputs,
                "Evaluation",
                evaluation,
                metrics_table(evaluation),
                figures,
                model.describe(),
                methods,
                listing,
                card,
            )
            outputs.remove(outputs.earlier_files())
    return evaluation
