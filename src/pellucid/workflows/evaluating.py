"""Scoring a model on test cases, or a method by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from pellucid.core.cases import Case, Cohort, Failure, Split
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.model.classifier import Classifier
from pellucid.model.tables import whole_model
from pellucid.report.case_list import CaseList, case_list, listings, worst_first
from pellucid.report.data import prediction_table, to_csv, to_json
from pellucid.report.evaluation_page import metrics_table
from pellucid.report.figures import study_figures
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.crossing import cross_validate
from pellucid.validation.folds import grouped_folds
from pellucid.validation.summary import summarise
from pellucid.workflows.arguments import Data, Location, Names, Triple, as_path, cohort_from, public
from pellucid.workflows.case_files import Order, write_case_files
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.held_out import cases_to_score, folds_in_words, notes_on_folds
from pellucid.workflows.map_scores import with_map_scores
from pellucid.workflows.model import Model
from pellucid.workflows.study import STUDY_FILES, methods_of, write_study
from pellucid.workflows.training import plan_task
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs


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
    columns_asked, outputs = subgroup_columns(cohort, scoring.by), _claimed(out, cohort, overwrite)
    with running(parsed(Running, given)) as runner:
        cohort = cases_to_score(model, cohort, runner, scoring.allow_seen)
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
            listing = _write_cases(outputs, evaluation, judges, scoring.reports, runner)
            _write_results(outputs, cohort, outcomes, evaluation)
            figures, card = study_figures({"": evaluation}), model.classifier.card
            write_study(
                outputs,
                "Evaluation",
                cohort,
                evaluation,
                metrics_table(evaluation),
                figures,
                model.describe(),
                methods,
                listing,
                card,
            )
            outputs.remove_stale()
    return evaluation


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
    columns_asked, outputs = subgroup_columns(cohort, scoring.by), _claimed(out, cohort, overwrite)
    with running(parsed(Running, given)) as runner:
        task = plan_task(cohort, settings, runner)
        drawn = grouped_folds(task.cohort, scoring.folds, settings.seed)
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
            listing = _write_cases(outputs, evaluation, judges, scoring.reports, runner)
            _write_results(outputs, task.cohort, result.outcomes, evaluation)
            first = replace(whole_model(result.classifiers[0]), title="The whole model of the first fold")
            figures = study_figures({"": evaluation})
            write_study(
                outputs,
                "Cross-validation",
                task.cohort,
                evaluation,
                metrics_table(evaluation),
                figures,
                first,
                methods,
                listing,
            )
            outputs.remove_stale()
    return evaluation


def _claimed(out: Location | None, cohort: Cohort, overwrite: bool) -> Outputs | None:
    if out is None:
        return None
    outputs = Outputs(as_path(out), "evaluation", cohort.files, overwrite)
    outputs.claim("predictions.csv", "metrics.json", *STUDY_FILES, *_page_names(cohort.where(Split.TEST, None).cases))
    return outputs


def _page_names(cases: Sequence[Case]) -> list[str]:
    return [f"cases/{name}.html" for name in file_names([case.id for case in cases])]


def _write_cases(
    outputs: Outputs, evaluation: Evaluation, judges: list[Classifier], most: int, runner: Runner
) -> CaseList:
    names, labels = _page_names(evaluation.cases), [case.label for case in evaluation.cases]
    order = worst_first(evaluation.explanations, labels)
    pages = {row: names[row] for row in order[:most]}
    placed = listings(pages, labels, "../report.html")
    orders = [
        Order(judges[row], evaluation.cases[row], page.removesuffix(".html"), placed[row])
        for row, page in pages.items()
    ]
    write_case_files(orders, outputs, runner)
    return case_list("Cases, worst errors first", evaluation.explanations, labels, order, pages, evaluation.subgroups)


def _write_results(
    outputs: Outputs, cohort: Cohort, outcomes: Sequence[Explanation | Failure], evaluation: Evaluation
) -> None:
    labels = [case.label for case in cohort.cases]
    outputs.write("predictions.csv", to_csv(prediction_table(outcomes, cohort.classes, labels)))
    outputs.write("metrics.json", to_json({name: asdict(found) for name, found in evaluation.metrics.items()}))
