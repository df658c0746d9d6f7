"""Our model beside the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pellucid.core.classes import find_concept
from pellucid.core.errors import DownloadError, UsageError
from pellucid.papers.baselines.catalogue import Baselines
from pellucid.papers.comparison import Comparison, Entry, enter
from pellucid.report.data import to_csv
from pellucid.report.pages import summary_page
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import BASELINE_EPOCHS, Comparing, Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.crossing import Learner, Predictor
from pellucid.validation.folds import grouped_folds
from pellucid.workflows.arguments import Data, Location, Names, Triple, as_path, cohort_from, log, public
from pellucid.workflows.covariates import with_plain_numbers
from pellucid.workflows.held_out import notes_on_folds
from pellucid.workflows.training import Task, plan_task
from pellucid.writing.ownership import Outputs

_ONE_SLICE_SIZE = (1, 150, 150)


@public(Comparing, Scoring, Training, ReadOptions, Writing, Running)
def compare(
    data: Data,
    out: Location | None = None,
    baselines: Names = "default",
    folds: int = 5,
    baseline_epochs: int = BASELINE_EPOCHS,
    baseline_size: Triple | None = None,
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
) -> Comparison:
    """Cross-validate our model and the baselines on `data`, without its test rows. `out` is a folder to write."""
    given = locals()
    asked, scoring, settings = parsed(Comparing, given), parsed(Scoring, given), parsed(Training, given)
    cohort = cohort_from(data, given)
    outputs = None if out is None else Outputs(as_path(out), "comparison", cohort.files, overwrite)
    if outputs is not None:
        outputs.claim("comparison.csv", "report.html")
    with running(parsed(Running, given)) as runner:
        task = plan_task(cohort, settings, runner)
        compared = with_plain_numbers(task.cohort, [name.removeprefix("column:") for name in asked.baselines])
        learners = _our_models(task) | _baselines(task, asked, runner)
        drawn = grouped_folds(compared, scoring.folds, settings.seed)
        notes = list(notes_on_folds(task, len(drawn), scoring.allow_seen, runner))
        entries: dict[str, Entry] = {}
        ours = None
        for name, learner in learners.items():
            log.info(f"Cross-validating {name}.")
            try:
                entries[name], outcomes = enter(learner, compared, drawn, ours, runner)
                ours = ours or outcomes
            except DownloadError as error:
                if ours is None:
                    raise
                notes.append(f"{name} was not run: its pretrained weights could not be downloaded.")
                log.warning(str(error))
            if outputs is not None:  # after each model, so that a long run loses nothing
                _write(outputs, Comparison(entries, tuple(notes)))
    return Comparison(entries, tuple(notes))


def _our_models(task: Task) -> dict[str, Learner[Predictor]]:
    """With covariates, also the two halves apart, which shows what the image adds."""
    ours = task.learner
    named = ", ".join(ours.settings.kinds)
    models: dict[str, Learner[Predictor]] = {f"pellucid ({named})" if named else "pellucid": ours}
    for name, of_images in (("covariates alone", False), ("image alone", True)):
        half = {kind: source for kind, source in ours.sources.items() if source.reads_images == of_images}
        if 0 < len(half) < len(ours.sources):
            models[name] = replace(ours, sources=half)
    return models


def _baselines(task: Task, asked: Comparing, runner: Runner) -> dict[str, Learner[Predictor]]:
    baselines = Baselines(task.learner.settings, task.photographs, epochs=asked.baseline_epochs)
    if size := asked.baseline_size or task.learner.settings.size:
        baselines = replace(baselines, size=size)
    elif all(item.shape[0] == 1 for item in task.seen):
        baselines = replace(baselines, size=_ONE_SLICE_SIZE)
    columns, learners = sorted({column for case in task.cohort.cases for column in case.columns}), {}
    for name in [
        each for entry in asked.baselines for each in (baselines.default_names if entry == "default" else [entry])
    ]:
        if column := find_concept(name.removeprefix("column:"), columns):
            # It takes a moment, and refuses a column of text before the long work.
            baselines.named(name := f"column:{column}").fit(task.cohort, runner)
        elif name.startswith("column:"):
            raise UsageError(f"The data has no further {name}. It has: {', '.join(columns) or 'none'}.")
        learners[name] = baselines.named(name)
    return learners


def _write(outputs: Outputs, comparison: Comparison) -> None:
    aucs = {
        f"{name} (black box)" if entry.black_box else name: entry.figures["auc"]
        for name, entry in comparison.entries.items()
    }
    outputs.write("comparison.csv", to_csv(comparison.table))
    outputs.write(
        "report.html", summary_page("What interpretability costs", comparison.notes, [comparison.summary], aucs=aucs)
    )
