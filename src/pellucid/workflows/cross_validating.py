"""Scoring a method by cross-validation."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace

from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.model.classifier import Classifier
from pellucid.model.tables import whole_model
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
from pellucid.validation.summary import summarise
from pellucid.workflows.arguments import Data, Location, Names, Triple, cohort_from, public
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.evaluation_files import claim_evaluation, write_cases, write_results
from pellucid.workflows.held_out import folds_in_words, notes_on_folds, outer_folds
from pellucid.workflows.map_scores import with_map_scores
from pellucid.workflows.study import methods_of, write_study
from pellucid.workflows.training import plan_task


@public(Scoring, Training, ReadOptions, Writing, Running)
def crossval(
    data: Data,
    out: Location | None = None,
    folds: int = 5,
    by: Names = (),
    reports: int = 400,
    *,
    allow_seen: bool = False,
    evidence: Names = (),
    method: str | None = None,
    covariates: Names = (),
    preset: str = "default",
    head: str = "linear",
    seed: int = 0,
    positive: str | None = None,
    sensitivity: float | None = None,
    region: str = "auto",
    size: Triple | None = None,
    concepts_from: Location | None = None,
    backbone: Names = (),
    masking: str | None = None,
    epochs: Triple | None = None,
    losses: Mapping[str, float] | None = None,
    word_vectors: Location | None = None,
    segmenter: Location | None = None,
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
    """Cross-validate on `data`, stratified and by patient, without its test rows. `out` is a folder to write."""
    given = locals()
    scoring, settings, cohort = parsed(Scoring, given), parsed(Training, given), cohort_from(data, given)
    columns_asked, outputs = subgroup_columns(cohort, scoring.by), claim_evaluation(out, cohort, overwrite)
    with running(parsed(Running, given)) as runner, outputs or nullcontext():
        task = plan_task(with_settled_columns(cohort, columns_asked), settings, runner)
        drawn = outer_folds(task, scoring.folds)
        notes = notes_on_folds(task, len(drawn), scoring.allow_seen, runner)
        result = cross_validate(task.learner, task.cohort, drawn, runner)
        evaluation = summarise(replace(task.cohort, notes=notes), result.outcomes, columns_asked, settings.covariates)
        judge: dict[int, Classifier] = {}
        for number, (fitted, (_, held)) in enumerate(zip(result.classifiers, drawn, strict=True), start=1):
            judge |= dict.fromkeys(held.tolist(), replace(fitted, card=replace(fitted.card, name=f"of fold {number}")))
        judges = [judge[row] for row, outcome in enumerate(result.outcomes) if isinstance(outcome, Explanation)]
        evaluation = with_map_scores(evaluation, judges, runner)
        if outputs is not None:
            methods = methods_of(result.classifiers[0], vars(settings), folds_in_words(len(drawn)), notes[0])
            listing = write_cases(outputs, evaluation, judges, scoring.reports, runner)
            write_results(outputs, task.cohort, result.outcomes, evaluation)
            first = replace(whole_model(result.classifiers[0]), title="The whole model of the first fold")
            figures = study_figures({"": evaluation})
            write_study(
                outputs, "Cross-validation", evaluation, metrics_table(evaluation), figures, first, methods, listing
            )
            outputs.remove(outputs.earlier_files())
    return evaluation
