"""What `evaluate` and `crossval` write of each case: its page, its row, and the metrics over them."""

from collections.abc import Sequence
from dataclasses import asdict

from pellucid.core.cases import Case, Cohort, Failure, Split
from pellucid.core.explanation import Explanation
from pellucid.core.results import Evaluation
from pellucid.model.classifier import Classifier
from pellucid.outcomes.outcome import Outcome
from pellucid.report.case_list import CaseList, case_list, listings, worst_first
from pellucid.report.data import prediction_table, to_csv, to_json
from pellucid.runtime.runner import Runner
from pellucid.workflows.arguments import as_path
from pellucid.workflows.case_files import CaseJob, write_case_files
from pellucid.workflows.gallery import Examples, atlas_of, galleries_of
from pellucid.workflows.keywords import Location
from pellucid.workflows.study import ATLAS, STUDY_FILES
from pellucid.writing.names import file_names
from pellucid.writing.ownership import Outputs


def claim_evaluation(out: Location | None, cohort: Cohort, overwrite: bool) -> Outputs | None:
    if out is None:
        return None
    outputs = Outputs(as_path(out), "evaluation", cohort.files, overwrite)
    outputs.claim(
        "predictions.csv", "metrics.json", ATLAS, *STUDY_FILES, *_page_names(cohort.where(Split.TEST, None).cases)
    )
    return outputs


def _page_names(cases: Sequence[Case]) -> list[str]:
    return [f"cases/{name}.html" for name in file_names([case.id for case in cases])]


def write_cases(
    outputs: Outputs, evaluation: Evaluation, classifiers: list[Classifier], most: int, runner: Runner
) -> CaseList:
    names = _page_names(evaluation.cases)
    order = worst_first(evaluation.explanations, evaluation.cases)
    pages = {row: names[row] for row in order[:most]}
    placed = listings(pages, [case.label_in_words for case in evaluation.cases], "../report.html")
    examples = _write_atlas(outputs, evaluation, classifiers, runner)
    jobs = [
        CaseJob(
            classifiers[row],
            evaluation.cases[row],
            page.removesuffix(".html"),
            placed[row],
            examples=examples.get(classifiers[row]),
        )
        for row, page in pages.items()
    ]
    write_case_files(jobs, outputs, runner)
    return case_list(
        "Cases, worst errors first", evaluation.explanations, evaluation.cases, order, pages, evaluation.subgroups
    )


def _write_atlas(
    outputs: Outputs, evaluation: Evaluation, classifiers: list[Classifier], runner: Runner
) -> dict[Classifier, Examples]:
    """Each fold has its own patterns, and so its own examples. The atlas is that of the first that has any."""
    examples: dict[Classifier, Examples] = {}
    for classifier in sorted(set(classifiers), key=lambda item: item.card.name):
        rows = [row for row, own in enumerate(classifiers) if own is classifier]
        cohort = Cohort(tuple(evaluation.cases[row] for row in rows), image_names=classifier.image_names)
        if galleries := galleries_of(classifier, cohort, runner):
            if not examples:
                groups = {column: [names[row] for row in rows] for column, names in evaluation.subgroups.items()}
                outputs.write(ATLAS, atlas_of(galleries, cohort, groups, runner))
            examples[classifier] = {name: own for item in galleries for name, own in item.examples(runner).items()}
    return examples


def write_results(
    outputs: Outputs, outcome: Outcome, cohort: Cohort, results: Sequence[Explanation | Failure], evaluation: Evaluation
) -> None:
    labels = [outcome.label_cells(case) for case in cohort.cases]
    outputs.write("predictions.csv", to_csv(prediction_table(results, evaluation.rule, labels)))
    outputs.write("metrics.json", to_json({name: asdict(found) for name, found in evaluation.metrics.items()}))
