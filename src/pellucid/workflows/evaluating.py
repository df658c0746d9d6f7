"""Scoring a model on test cases, or a method by cross-validation."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pellucid.core.cases import Cohort, Failure, Split
from pellucid.core.classes import find_name, folded
from pellucid.core.classifier import InterpretableClassifier, Learner
from pellucid.core.errors import InputError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.core.runner import Runner
from pellucid.core.tables import Table
from pellucid.evaluation.summary import summarise
from pellucid.report.data import prediction_table, to_csv, to_json
from pellucid.report.evaluation_page import evaluation_page, worst_first
from pellucid.storage.atomic import check_not_input, check_writable, write_text
from pellucid.storage.names import file_names
from pellucid.workflows.case_report import write_case_pages
from pellucid.workflows.checking import readable, refuse
from pellucid.workflows.folds import cross_validate, outer_folds
from pellucid.workflows.inspection import inspect_cases
from pellucid.workflows.model import Model
from pellucid.workflows.options import Data, Location, Recipe, listed, take, take_data
from pellucid.workflows.problems import label_problems, split_problems, with_copies_joined
from pellucid.workflows.running import running
from pellucid.workflows.training import plan_task

DEFAULT_REPORTS = 400


def evaluate(
    model: Model,
    data: Data,
    out: Location | None = None,
    by: str | Sequence[str] = (),
    reports: int = DEFAULT_REPORTS,
    allow_seen: bool = False,
    **options: Any,
) -> Evaluation:
    """Score on the test rows, or on every row where there is no split. `out` is a folder to write."""
    cohort = take_data(data, options)
    columns = _checked_request(cohort, by, out)
    with running(options) as runner:
        cohort = cases_to_score(model, cohort, runner, allow_seen)
        outcomes = list(model.classifier.predict(cohort.cases, runner))
        evaluation = summarise(cohort, outcomes, columns)
        if out is not None:
            links = _write_cases(Path(out), evaluation, [model.classifier] * len(evaluation.cases), reports, runner)
            _write(Path(out), "Evaluation", cohort, outcomes, evaluation, model.describe(), links)
    return evaluation


def crossval(
    data: Data,
    out: Location | None = None,
    folds: int = 5,
    by: str | Sequence[str] = (),
    reports: int = DEFAULT_REPORTS,
    **options: Any,
) -> Evaluation:
    """Stratified cross-validation, grouped by patient, without the test rows. `out` is a folder to write."""
    cohort, recipe = take_data(data, options), take(options, Recipe)
    columns = _checked_request(cohort, by, out)
    with running(options) as runner:
        task = plan_task(cohort, recipe, runner)
        drawn = outer_folds(task.cohort, folds, recipe.seed)
        learner: Learner[InterpretableClassifier] = task.learner
        result = cross_validate(learner, task.cohort, drawn, runner)
        note = f"Each case was scored by the one of {len(drawn)} models that saw no case of its patient."
        evaluation = summarise(replace(task.cohort, notes=(note, *task.cohort.notes)), result.outcomes, columns)
        if out is not None:
            judge = {
                row: fitted
                for fitted, (_, held) in zip(result.classifiers, drawn, strict=True)
                for row in held.tolist()
            }
            judges = [judge[row] for row, outcome in enumerate(result.outcomes) if isinstance(outcome, Explanation)]
            links = _write_cases(Path(out), evaluation, judges, reports, runner)
            first = replace(result.classifiers[0].describe(), title="The whole model of the first fold")
            _write(Path(out), "Cross-validation", task.cohort, result.outcomes, evaluation, first, links)
    return evaluation


def in_classes_of(model: Model, cohort: Cohort) -> Cohort:
    labels = {case.label for case in cohort.cases if case.label}
    spelling = {name: find_name(name, model.classes) for name in labels}
    if unknown := sorted(name for name, known in spelling.items() if known is None):
        raise UsageError(
            f"The data has classes that the model lacks: {', '.join(unknown)}. The model's are "
            f"{', '.join(model.classes)}. Rename them with --map-class THEIRS=OURS, or keep some with --classes."
        )
    cases = tuple(replace(case, label=case.label and spelling[case.label]) for case in cohort.cases)
    return replace(cohort, cases=cases, classes=model.classes)


def cases_to_score(model: Model, cohort: Cohort, runner: Runner, allow_seen: bool) -> Cohort:
    """The test rows, in the model's classes, refused where they would flatter it."""
    test = cohort.where(Split.TEST, None)
    if not test.cases:
        raise InputError("The data has a split and no test rows. Mark some 'test', or remove the 'split' column.")
    test = in_classes_of(model, test)
    seen = readable(inspect_cases(test.cases, runner))
    refuse([*label_problems(test, seen), *(() if allow_seen else split_problems(cohort, {}))])
    trained = [test.cases[row].id for row, item in seen.items() if model.provenance.was_trained_on(item.content)]
    if trained and not allow_seen:
        raise InputError(
            f"The model was trained on {len(trained)} of these {len(test)} cases, such as '{trained[0]}', so its "
            "figures would be too good. Give other cases, use 'pellucid crossval', or insist with --allow-seen."
        )
    warning = f"Warning: the model was trained on {len(trained)} of these cases, so these figures are too good."
    return replace(with_copies_joined(test, seen), notes=test.notes + (warning,) * bool(trained))


def _checked_request(cohort: Cohort, by: str | Sequence[str], out: Location | None) -> list[str]:
    if out is not None:
        check_writable(Path(out))
        check_not_input(Path(out) / "predictions.csv", cohort.sheets)
    columns = [folded(name) for name in listed(by)]
    known = sorted({column for case in cohort.cases for column in case.columns})
    for name in (name for name in columns if find_name(name, known) is None):
        raise UsageError(f"--by: the data has no further column '{name}'. It has: {', '.join(known) or 'none'}.")
    return [find_name(name, known) or name for name in columns]


def _write_cases(
    folder: Path, evaluation: Evaluation, judges: list[InterpretableClassifier], most: int, runner: Runner
) -> dict[int, str]:
    names = file_names([case.id for case in evaluation.cases])
    links = {row: f"cases/{names[row]}.html" for row in worst_first(evaluation)[: max(most, 0)]}
    for judge in dict.fromkeys(judges):
        pages = [(evaluation.cases[row], folder / link) for row, link in links.items() if judges[row] is judge]
        write_case_pages(judge, pages, runner)
    return links


def _write(
    folder: Path,
    title: str,
    cohort: Cohort,
    outcomes: Sequence[Explanation | Failure],
    evaluation: Evaluation,
    model: Table,
    links: dict[int, str],
) -> None:
    labels = [case.label for case in cohort.cases]
    write_text(folder / "predictions.csv", to_csv(prediction_table(outcomes, cohort.classes, labels)))
    write_text(folder / "metrics.json", to_json({name: asdict(found) for name, found in evaluation.metrics.items()}))
    write_text(folder / "report.html", evaluation_page(title, evaluation, [model], links))
