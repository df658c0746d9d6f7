"""Training a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pellucid.core.cases import Case, Cohort, Split
from pellucid.core.classes import order_classes
from pellucid.core.errors import UsageError
from pellucid.evidence.concepts.shipped import SHIPPED_READERS
from pellucid.evidence.concepts.variables import concept_variables
from pellucid.evidence.registry import Lender
from pellucid.model.file import read_model
from pellucid.model.learner import ModelLearner
from pellucid.model.planning import plan_model
from pellucid.model.provenance import Provenance
from pellucid.reading.corrections import correction_files, read_corrections, with_corrections
from pellucid.reading.covariates import with_settled_columns
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import Correcting
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.checks import check_cohort
from pellucid.validation.inspection import PHOTOGRAPH, Inspection
from pellucid.validation.overlap import Overlap, find_overlap
from pellucid.validation.problems import refuse
from pellucid.validation.roster import Roster
from pellucid.workflows.arguments import Data, Location, Names, Triple, as_path, cohort_from, log, public
from pellucid.workflows.model import Model
from pellucid.writing.container import claim_container


@dataclass(frozen=True, eq=False)
class Task:
    """A checked cohort without its test rows, and the learner for it."""

    cohort: Cohort
    seen: list[Inspection]
    patient_keys: list[tuple[str, ...]]
    photographs: bool
    learner: ModelLearner
    as_listed: Sequence[Case]  # with the sheet's own patients

    @property
    def rosters(self) -> tuple[Roster, ...]:
        """Of these cases, and then of those that a borrowed reader was trained on."""
        return Roster.of(self.seen, (key for keys in self.patient_keys for key in keys)), *self.learner.rosters

    def lender_overlap(self, runner: Runner) -> Overlap | None:
        """What of these cases the reader of --concepts-from was trained on."""
        return find_overlap(self.learner.rosters, self.as_listed, dict(enumerate(self.seen)), self.patient_keys, runner)


def plan_task(cohort: Cohort, settings: Training, runner: Runner, corrections: Sequence[Path] = ()) -> Task:
    cohort = with_settled_columns(cohort.for_preset(settings.preset), settings.covariates)
    lender = _lender(settings.concepts_from)
    if corrections:
        cohort, lender = _corrected(cohort, lender, corrections)
    rated = bool(cohort.concepts) and not lender and "concepts" in (settings.kinds or ["concepts"])
    checked = check_cohort(cohort, runner, with_concepts=rated)
    refuse(checked.problems)
    classes = order_classes(cohort.classes, settings.positive)
    if settings.sensitivity is not None and len(classes) > 2:
        raise UsageError(f"--sensitivity needs two classes, and there are {len(classes)}. Leave it out.")
    rows = [row for row, case in enumerate(cohort.cases) if case.split is not Split.TEST]
    notes = (*cohort.notes, *(f"Warning: {warning}" for warning in checked.warnings))
    training, seen = (
        replace(checked.cohort.take(rows), classes=classes, notes=notes),
        [checked.seen[row] for row in rows],
    )
    # Grey pictures, such as radiographs, are photographs too where concepts are to be learnt from them.
    flat = all(item.spacing is None and item.shape[0] == 1 for item in seen)
    coloured = any(item.kind == PHOTOGRAPH for item in seen)
    photographs = coloured or (rated and flat and all(ends_with(case.path, PICTURE_ENDINGS) for case in training.cases))
    learner = plan_model(settings, training, photographs, lender, coloured)
    for note in cohort.notes:
        log.info(note)
    for warning in checked.warnings:
        log.warning(f"Warning: {warning}")
    if len(classes) == 2:
        log.info(f"The positive class is '{classes[1]}'.")
    patient_keys = [checked.identities.patient_keys[row] for row in rows]
    return Task(training, seen, patient_keys, photographs, learner, cohort.take(rows).cases)


def _corrected(cohort: Cohort, lender: Lender | None, files: Sequence[Path]) -> tuple[Cohort, Lender | None]:
    """A borrowed reader learns nothing, so there a correction stands in for its reading when the head is fitted."""
    marks = [item for file in files for item in read_corrections(file)]
    if lender is None:
        return with_corrections(cohort, marks, concept_variables(cohort, "")), None
    concepts = [variable for source in lender.sources for variable in source.variables if variable.rated]
    unrated = tuple(replace(case, concepts={}) for case in cohort.cases)
    cohort = replace(cohort, cases=unrated, concepts=tuple(concept.name for concept in concepts))
    return with_corrections(cohort, marks, concepts), replace(lender, overruled=True)


def _lender(name: str | None) -> Lender | None:
    if name is None:
        return None
    classifier, provenance = read_model(SHIPPED_READERS.get(name) or Path(name))
    return Lender(classifier.sources, provenance.rosters)


@public(Training, Correcting, ReadOptions, Writing, Running)
def train(
    data: Data,
    out: Location | None = None,
    *,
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
    corrections: Location | Sequence[Location] = (),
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
) -> Model:
    """Fit on the train and validation rows of `data`, or on all where there is no split. `out` is a file to write."""
    given = locals()
    settings, cohort = parsed(Training, given), cohort_from(data, given)
    corrected = correction_files(parsed(Correcting, given).corrections)
    inputs = (*cohort.files, *settings.files, *corrected)
    if out is not None:
        claim_container(as_path(out), "model", inputs, overwrite)
    with running(parsed(Running, given)) as runner:
        task = plan_task(cohort, settings, runner, corrected)
        if shared := task.lender_overlap(runner):
            log.info(
                f"The reader of --concepts-from {shared.extent}, so it reads them better than it will read new ones."
            )
        classifier = task.learner.fit(task.cohort, runner)
    if out is not None:
        classifier = replace(classifier, card=replace(classifier.card, name=as_path(out).stem))
    model = Model(classifier, Provenance.of(settings, len(task.cohort), task.rosters), inputs)
    if out is not None:
        model.save(out, overwrite=overwrite)
    return model
