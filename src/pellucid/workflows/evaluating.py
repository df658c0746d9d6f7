"""Scoring a model on test cases, or a method by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from pellucid.core.cases import Case, Cohort, Failure, Split
from pellucid.core.classes import find_concept
from pellucid.core.errors import UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.model.classifier import Classifier
from pellucid.model.tables import whole_model
from pellucid.report.data import prediction_table, to_csv, to_json
from pellucid.report.evaluation_page import evaluation_page, worst_first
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
from pellucid.workflows.arguments import Data, Location, Names, Triple, as_path, cohort_from, public, without_folders
from pellucid.workflows.case_report import write_case_pages
from pellucid.workflows.held_out import cases_to_score, notes_on_folds
from pellucid.workflows.model import Model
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
    columns_asked, outputs = _subgroup_columns(cohort, scoring), _claimed(out, cohort, overwrite)
    with running(parsed(Running, given)) as runner:
        cohort = cases_to_score(model, cohort, runner, scoring.allow_seen)
        outcomes = list(model.classifier.predict(cohort.cases, runner))
        evaluation = summarise(cohort, outcomes, columns_asked)
        if outputs is not None:
            judges = [model.classifier] * len(evaluation.cases)
            links = _write_cases(outputs, evaluation, judges, scoring.reports, runner)
            _write(outputs, "Evaluation", cohort, outcomes, evaluation, model.describe(), links)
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
    columns_asked, outputs = _subgroup_columns(cohort, scoring), _claimed(out, cohort, overwrite)
    with running(parsed(Running, given)) as runner:
        task = plan_task(cohort, settings, runner)
        drawn = grouped_folds(task.cohort, scoring.folds, settings.seed)
        notes = notes_on_folds(task, len(drawn), scoring.allow_seen, runner)
        result = cross_validate(task.learner, task.cohort, drawn, runner)
        evaluation = summarise(replace(task.cohort, notes=notes), result.outcomes, columns_asked)
        if outputs is not None:
            judge = {
                row: fitted
                for fitted, (_, held) in zip(result.classifiers, drawn, strict=True)
                for row in held.tolist()
            }
            judges = [judge[row] for row, outcome in enumerate(result.outcomes) if isinstance(outcome, Explanation)]
            links = _write_cases(outputs, evaluation, judges, scoring.reports, runner)
            first = replace(whole_model(result.classifiers[0]), title="The whole model of the first fold")
            _write(outputs, "Cross-validation", task.cohort, result.outcomes, evaluation, first, links)
    return evaluation


def _subgroup_columns(cohort: Cohort, scoring: Scoring) -> list[str]:
    known = sorted({column for case in cohort.cases for column in case.columns})
    for name in (name for name in scoring.by if find_concept(name, known) is None):
        raise UsageError(f"--by: the data has no further column '{name}'. It has: {', '.join(known) or 'none'}.")
    return [find_concept(name, known) or name for name in scoring.by]


def _claimed(out: Location | None, cohort: Cohort, overwrite: bool) -> Outputs | None:
    if out is None:
        return None
    outputs = Outputs(as_path(out), "evaluation", cohort.files, overwrite)
    outputs.claim("predictions.csv", "metrics.json", "report.html", *_page_names(cohort.where(Split.TEST, None).cases))
    return outputs


def _page_names(cases: Sequence[Case]) -> list[str]:
    return [f"cases/{name}.html" for name in file_names([case.id for case in cases])]


def _write_cases(
    outputs: Outputs, evaluation: Evaluation, judges: list[Classifier], most: int, runner: Runner
) -> dict[int, str]:
    names = _page_names(evaluation.cases)
    links = {row: names[row] for row in worst_first(evaluation)[:most]}
    for judge in dict.fromkeys(judges):
        pages = [(evaluation.cases[row], link) for row, link in links.items() if judges[row] is judge]
        write_case_pages(judge, pages, outputs, runner)
    return links


def _write(
    outputs: Outputs,
    title: str,
    cohort: Cohort,
    outcomes: Sequence[Explanation | Failure],
    evaluation: Evaluation,
    model: Table,
    links: dict[int, str],
) -> None:
    labels = [case.label for case in cohort.cases]
    outputs.write("predictions.csv", to_csv(prediction_table(outcomes, cohort.classes, labels)))
    outputs.write("metrics.json", to_json({name: asdict(found) for name, found in evaluation.metrics.items()}))
    failures = tuple(Failure(item.id, without_folders(item.reason, cohort)) for item in evaluation.failures)
    outputs.write("report.html", evaluation_page(title, replace(evaluation, failures=failures), [model], links))
    outputs.remove_stale()
