"""Our model beside the baselines."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from pellucid.core.cases import Cohort, Split
from pellucid.core.classes import find_concept
from pellucid.core.errors import DownloadError, UsageError
from pellucid.core.explanation import Explanation
from pellucid.evidence.concepts.patches.reader import PatchSettings
from pellucid.evidence.concepts.source import ConceptLearner
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.evidence.patterns.learner import PatternLearner
from pellucid.model.classifier import Classifier
from pellucid.model.tables import fold_models, whole_model
from pellucid.papers.baselines.catalogue import Baselines, about_baseline
from pellucid.papers.comparison import Comparison, Costs, Entry, entry_for, whole_seconds
from pellucid.reading.covariates import with_settled_columns
from pellucid.report.data import to_csv
from pellucid.report.evaluation_page import metrics_table
from pellucid.report.figures import interval_figure, study_figures
from pellucid.runtime.runner import Runner, all_usable
from pellucid.runtime.running import running
from pellucid.settings.commands import Comparing, Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.crossing import Learner, Predictor, cross_validate
from pellucid.validation.folds import Fold
from pellucid.workflows.arguments import as_path, cohort_from, log, public
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.held_out import beyond_training, folds_in_words, notes_on_folds, outer_folds
from pellucid.workflows.keywords import CompareKeywords, Data, Location
from pellucid.workflows.methods import methods_of
from pellucid.workflows.study import STUDY_FILES, write_study
from pellucid.workflows.training import TrainingPlan, plan_training
from pellucid.writing.ownership import Outputs

_ONE_SLICE_SIZE = (1, 150, 150)
_TITLES = {"test": "Comparison on the test rows", "external": "Comparison on the outside cohort"}
_CASES_IN_WORDS = {"test": "rows that were marked for testing", "external": "cases of an outside cohort"}


@public(Comparing, Scoring, Training, ReadOptions, Writing, Running)
def compare(data: Data, out: Location | None = None, **options: Unpack[CompareKeywords]) -> Comparison:
    """Cross-validate our model and the baselines on `data`, without its test rows. `out` is a folder to write."""
    asked = parsed(Comparing, options)
    scoring = parsed(Scoring, options)
    settings = parsed(Training, options)
    cohort = cohort_from(data, options)
    outputs = (
        None if out is None else Outputs(as_path(out), "comparison", cohort.files, parsed(Writing, options).overwrite)
    )
    if outputs is not None:
        outputs.claim("comparison.csv", *STUDY_FILES)
    by = subgroup_columns(cohort, scoring.by)
    with running(parsed(Running, options)) as runner:
        cohort = with_settled_columns(cohort, by)
        plan = plan_training(cohort, settings, runner)
        numeric = [name.removeprefix("column:") for name in asked.baselines]
        compared = with_settled_columns(plan.cohort, numeric)
        learners = _our_models(plan) | _baselines(plan, asked, runner)
        drawn = outer_folds(plan, scoring.folds)
        notes = list(notes_on_folds(plan, len(drawn), scoring.allow_seen, runner))
        others = {"test": cohort.where(Split.TEST)} if asked.on_test else {}
        if asked.on_test and not others["test"].cases:
            raise UsageError("--on-test: the data has no test rows. Mark some 'test' in a 'split' column.")
        if (external := options.get("external")) is not None:
            others["external"] = _unsplit(cohort_from(external, {} if isinstance(external, Cohort) else options))
        scored = {
            name: with_settled_columns(beyond_training(plan, other, runner, scoring.allow_seen), numeric)
            for name, other in others.items()
        }
        entries: dict[str, dict[str, Entry]] = {part: {} for part in ("", *scored)}
        ours: dict[str, list[Predictor]] = {}
        for name, learner in learners.items():
            log.info(f"Cross-validating {name}.")
            try:
                for part, fitted, cases, said, costs in _trials(learner, compared, drawn, scored, runner):
                    first = next(iter(entries[part].values()), None)
                    entries[part][name] = entry_for(
                        plan.learner.outcome, cases, said, first, by, settings.covariates, costs, _about(name)
                    )
                    ours.setdefault(part, fitted)
            except DownloadError as error:
                if not ours:
                    raise
                notes.append(f"{name} was not run: its pretrained weights could not be downloaded.")
                log.warning(str(error))
    held_out = {part: Comparison(entries[part], cases.notes, _TITLES[part]) for part, cases in scored.items()}
    comparison = Comparison(entries[""], tuple(notes), held_out=held_out)
    if outputs is not None:
        with outputs:
            for part, found in {"": comparison, **held_out}.items():
                training = f"Each model was fitted to {len(compared)} cases." if part else folds_in_words(len(drawn))
                how = f"All were scored on {len(scored[part])} {_CASES_IN_WORDS[part]}." if part else notes[0]
                _write(outputs, part, found, ours[part], plan.learner.settings, training, how)
            outputs.remove(outputs.earlier_files())
    return comparison


def _unsplit(cohort: Cohort) -> Cohort:
    """All of an outside cohort is new to the models, whatever its own split."""
    return replace(cohort, cases=tuple(replace(case, split=None) for case in cohort.cases))


def _trials(
    learner: Learner[Predictor], cohort: Cohort, folds: list[Fold], scored: Mapping[str, Cohort], runner: Runner
) -> Iterator[tuple[str, list[Predictor], Cohort, list[Explanation], Costs]]:
    """The cross-validation, which has no name, and then each cohort that is held out."""
    result = cross_validate(learner, cohort, folds, runner)
    fitted = result.classifiers[0]
    sample = cohort.take(folds[0][1]).cases
    costs = Costs.of(learner.black_box, result.fit_seconds, fitted, sample, runner)
    yield "", result.classifiers, cohort, list(all_usable(result.results)), costs
    if scored:
        started = time.perf_counter()
        fitted = learner.fit(cohort, runner)
        costs = replace(costs, train_seconds=whole_seconds(fitted, time.perf_counter() - started))
        for part, cases in scored.items():
            yield part, [fitted], cases, list(all_usable(fitted.predict(cases.cases, runner))), costs


def _our_models(plan: TrainingPlan) -> dict[str, Learner[Predictor]]:
    """With covariates, also the two halves apart, which shows what the image adds."""
    ours = plan.learner
    named = ", ".join(ours.settings.evidence)
    models: dict[str, Learner[Predictor]] = {f"pellucid ({named})" if named else "pellucid": ours}
    for name, of_images in (("covariates alone", False), ("image alone", True)):
        halves = [
            replace(
                image, sources={kind: item for kind, item in image.sources.items() if item.reads_images == of_images}
            )
            for image in ours.images
        ]
        if 0 < sum(len(half.sources) for half in halves) < sum(len(image.sources) for image in ours.images):
            models[name] = replace(ours, images=tuple(halves))
    return models


def _about(name: str) -> str:
    own = {"covariates alone": "Our model, without the images.", "image alone": "Our model, without the covariates."}
    return own.get(name) or about_baseline(name) or "Our model, whose score is a sum of named evidence."


def _patches(plan: TrainingPlan) -> PatchFeatures | None:
    for source in plan.learner.images[0].sources.values():
        learner = source.reader if isinstance(source, ConceptLearner) else source
        if isinstance(learner, PatchSettings | PatternLearner) and not source.in_reserve:
            return learner.features
    return None


def _baselines(plan: TrainingPlan, asked: Comparing, runner: Runner) -> dict[str, Learner[Predictor]]:
    baselines = Baselines(
        plan.learner.settings,
        plan.learner.images[0].domain,
        plan.learner.images[0].photographs,
        plan.learner.outcome,
        images=tuple(
            item.name for item in plan.learner.images if item.photographs == plan.learner.images[0].photographs
        ),
        epochs=asked.baseline_epochs,
        patches=_patches(plan),
    )
    if size := asked.baseline_size or plan.learner.settings.size:
        baselines = replace(baselines, size=size)
    elif all(item.shape[0] == 1 for item in plan.seen):
        baselines = replace(baselines, size=_ONE_SLICE_SIZE)
    columns = plan.cohort.further_columns
    learners = {}
    for name in [
        each for entry in asked.baselines for each in (baselines.default_names if entry == "default" else [entry])
    ]:
        if column := find_concept(name.removeprefix("column:"), columns):
            # It takes a moment, and refuses a column of text before the long work.
            baselines.named(name := f"column:{column}").fit(plan.cohort, runner)
        elif name.startswith("column:"):
            raise UsageError(f"The data has no further {name}. It has: {', '.join(columns) or 'none'}.")
        learners[name] = baselines.named(name)
    return learners


def _write(
    outputs: Outputs,
    part: str,
    comparison: Comparison,
    ours: Sequence[Predictor],
    settings: Training,
    training: str,
    scoring: str,
) -> None:
    classifiers = [item for item in ours if isinstance(item, Classifier)]
    main = next(iter(comparison.entries.values())).paired[0]
    entries = {f"{name} (black box)" if entry.black_box else name: entry for name, entry in comparison.entries.items()}
    evaluations = {name: entry.evaluation for name, entry in entries.items()}
    figures = [
        interval_figure(main, {name: entry.figures[main] for name, entry in entries.items()}),
        *study_figures(evaluations),
    ]
    others = ", ".join(list(comparison.entries)[1:])
    scoring += f" It was compared on the same cases with {others}; differences are paired by patient." if others else ""
    methods = methods_of(classifiers, vars(settings), training, scoring)
    further = [f"Results on {_CASES_IN_WORDS[name]} are in the folder '{name}'." for name in comparison.held_out]
    first = replace(next(iter(evaluations.values())), notes=(*comparison.notes, *further))
    first = replace(
        first, tables=(comparison.models, replace(metrics_table(first), title="Our model's results"), *first.tables)
    )
    model = whole_model(classifiers[0]) if part else fold_models(classifiers)
    title = _TITLES.get(part, "What interpretability costs")
    folder = f"{part}/".lstrip("/")
    outputs.write(f"{folder}comparison.csv", to_csv(comparison.table))
    write_study(outputs, title, first, comparison.summary, figures, [model], methods, folder=folder)
