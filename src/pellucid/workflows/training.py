"""Training a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.catalogue import OTHER, shipped_readers
from pellucid.anatomy.recognition import Recognition, anatomy_in_words, choose_anatomy, implied_anatomy
from pellucid.core.cases import Case, Cohort, Split, of_image
from pellucid.core.errors import InputError
from pellucid.core.tables import Frame
from pellucid.evidence.concepts.variables import concept_variables
from pellucid.evidence.domain import Domain
from pellucid.evidence.registry import PretrainedReader, Request
from pellucid.evidence.source import Source
from pellucid.model.file import read_model
from pellucid.model.learner import ModelLearner
from pellucid.model.planning import plan_model
from pellucid.model.provenance import Provenance
from pellucid.model.tables import what_changed
from pellucid.outcomes.catalogue import outcome_of
from pellucid.reading.cells import sheet_path
from pellucid.reading.corrections import correction_files, read_corrections, with_corrections
from pellucid.reading.covariates import with_settled_columns
from pellucid.reading.paths import PICTURE_ENDINGS, ends_with
from pellucid.reading.subject import PICTURE_MODALITIES
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import Correcting
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.checks import Checked, check_cohort
from pellucid.validation.inspection import PICTURE, Inspection
from pellucid.validation.overlap import Overlap, find_overlap
from pellucid.validation.problems import refuse
from pellucid.validation.roster import Roster
from pellucid.workflows.arguments import as_path, cohort_from, log, public
from pellucid.workflows.keywords import Data, Location, TrainKeywords
from pellucid.workflows.model import Model
from pellucid.writing.container import claim_container


@dataclass(frozen=True, eq=False)
class TrainingPlan:
    """A checked cohort without its test rows, and the learner for it."""

    cohort: Cohort
    seen: list[Inspection]
    patient_keys: list[tuple[str, ...]]
    learner: ModelLearner
    as_listed: Sequence[Case]  # with the sheet's own patients

    @property
    def rosters(self) -> tuple[Roster, ...]:
        """Of these cases, and then of those that a borrowed reader was trained on."""
        return Roster.of(self.seen, (key for keys in self.patient_keys for key in keys)), *self.learner.rosters

    def pretrained_overlap(self, runner: Runner) -> Overlap | None:
        """What of these cases the reader of --concepts-from was trained on."""
        return find_overlap(self.learner.rosters, self.as_listed, dict(enumerate(self.seen)), self.patient_keys, runner)


def plan_training(
    cohort: Cohort,
    settings: Training,
    runner: Runner,
    corrections: Sequence[Path | Frame] = (),
    pretrained: PretrainedReader | None = None,
    revised: Mapping[str, Source] | None = None,
) -> TrainingPlan:
    """`revised` is by image."""
    cohort = with_settled_columns(cohort.for_preset(settings.preset), settings.covariates)
    outcome = outcome_of(settings, cohort)
    cohort = outcome.labelled(cohort)
    pretrained = pretrained or _pretrained_reader(settings.concepts_from)
    is_unrated = not (pretrained or cohort.concepts)
    if corrections and not is_unrated:
        cohort, pretrained = _corrected(cohort, pretrained, corrections)
    rated = bool(cohort.concepts) and not pretrained and "concepts" in (settings.evidence or ["concepts"])
    checked = check_cohort(cohort, runner, with_concepts=rated)
    refuse(checked.problems)
    rows = [row for row, case in enumerate(cohort.cases) if case.split is not Split.TEST]
    notes = (*cohort.notes, *(f"Warning: {warning}" for warning in checked.warnings))
    training = replace(outcome.prepared(checked.cohort).take(rows), notes=notes)
    seen = [checked.seen[row] for row in rows]
    first, *others = cohort.image_names
    domains = {first: _domain(training, first, seen, settings, pretrained, runner)}
    domains |= {name: _domain(training, name, seen, settings, None, runner) for name in others}
    anatomy = domains[first].anatomy
    if is_unrated and (pretrained := _default_reader(anatomy, settings, cohort, checked, runner)):
        settings = replace(settings, concepts_from=anatomy.default_reader)
    if corrections and is_unrated:
        corrected, pretrained = _corrected(outcome.prepared(checked.cohort), pretrained, corrections)
        training = replace(corrected.take(rows), notes=(*notes, corrected.notes[-1]))
        cohort = replace(cohort, notes=corrected.notes)
    requests = []
    for name, domain in domains.items():
        own = training.only(name)
        pictures = all(map(_is_picture, own.cases, _seen_of(name, seen), strict=True))
        asked, reader = (settings, pretrained) if name == first else (_for_further_images(settings), None)
        request = Request(asked, own, domain.anatomy, pictures, reader, response=outcome.response)
        requests.append((replace(request, revised=(revised or {}).get(name)), domain))
    learner = plan_model(requests, outcome)
    recognised = (of_image(name, anatomy_in_words(domain.anatomy)) for name, domain in domains.items())
    for note in (*cohort.notes, *recognised, *outcome.in_words(training)):
        log.info(note)
    for warning in checked.warnings:
        log.warning(f"Warning: {warning}")
    patient_keys = [checked.identities.patient_keys[row] for row in rows]
    return TrainingPlan(training, seen, patient_keys, learner, cohort.take(rows).cases)


def _seen_of(image: str, seen: Sequence[Inspection]) -> list[Inspection]:
    return [item for first in seen for item in first.every if item.name == image]


def _domain(
    training: Cohort,
    image: str,
    seen: Sequence[Inspection],
    settings: Training,
    pretrained: PretrainedReader | None,
    runner: Runner,
) -> Domain:
    if not (cases := training.only(image).cases):
        raise InputError(f"No training case has the image '{image}'. Set it aside with --column path:{image}=")
    recognition = Recognition.of(cases, runner)
    implied = (pretrained.anatomy, "That reader of --concepts-from") if pretrained else implied_anatomy(settings)
    anatomy = choose_anatomy(settings.anatomy, implied, recognition)
    modalities = (item.acquisition.get("modality", "") for item in _seen_of(image, seen))
    return Domain.of(anatomy, anatomy != OTHER and recognition.allows(anatomy), modalities)


def _for_further_images(settings: Training) -> Training:
    """Concepts and covariates go with the first image."""
    evidence = tuple(kind for kind in settings.evidence if kind not in ("concepts", "covariates"))
    return Training(
        evidence,
        region=settings.region,
        size=settings.size,
        resolution=settings.resolution,
        seed=settings.seed,
        preset=settings.preset,
    )


def _is_picture(case: Case, seen: Inspection) -> bool:
    is_flat = ends_with(case.path, PICTURE_ENDINGS) or seen.acquisition.get("modality") in PICTURE_MODALITIES
    return seen.kind == PICTURE or (seen.shape[0] == 1 and is_flat)


def _corrected(
    cohort: Cohort, pretrained: PretrainedReader | None, files: Sequence[Path | Frame]
) -> tuple[Cohort, PretrainedReader | None]:
    """A borrowed reader learns nothing, so there a correction stands in for its reading when the head is fitted."""
    marks = [item for file in files for item in read_corrections(file)]
    if pretrained is None:
        return with_corrections(cohort, marks, concept_variables(cohort, "")), None
    concepts = [variable for source in pretrained.sources for variable in source.variables if variable.rated]
    unrated = tuple(replace(case, concepts={}) for case in cohort.cases)
    cohort = replace(cohort, cases=unrated, concepts=tuple(concept.name for concept in concepts))
    return with_corrections(cohort, marks, concepts), replace(pretrained, overruled=True)


def _default_reader(
    anatomy: Anatomy, settings: Training, cohort: Cohort, checked: Checked, runner: Runner
) -> PretrainedReader | None:
    """The anatomy's own, unless it learnt from some of these cases, whose scores it would flatter."""
    if not anatomy.default_reader or settings.evidence or (settings.preset, settings.region) != ("default", "auto"):
        return None
    reader = _pretrained_reader(anatomy.default_reader)
    assert reader is not None
    if shared := find_overlap(reader.rosters, cohort.cases, checked.seen, checked.identities.patient_keys, runner):
        log.info(f"The shipped reader of concepts {shared.extent}, so it is left out.")
        return None
    return replace(reader, by_default=True)


def _pretrained_reader(name: str | None) -> PretrainedReader | None:
    if name is None:
        return None
    classifier, provenance = read_model(shipped_readers().get(name) or Path(name))
    return PretrainedReader(classifier.domain.anatomy, classifier.images[0].sources, provenance.rosters)


@public(Training, Correcting, ReadOptions, Writing, Running)
def train(data: Data, out: Location | None = None, **options: Unpack[TrainKeywords]) -> Model:
    """Fit on the train and validation rows of `data`, or on all where there is no split. `out` is a file to write."""
    settings = parsed(Training, options)
    cohort = cohort_from(data, options)
    corrected = correction_files(parsed(Correcting, options).corrections)
    inputs = (*cohort.files, *settings.files, *map(sheet_path, corrected))
    if out is not None:
        claim_container(as_path(out), "model", inputs, parsed(Writing, options).overwrite)
    with running(parsed(Running, options)) as runner:
        plan = plan_training(cohort, settings, runner, corrected)
        if shared := plan.pretrained_overlap(runner):
            log.info(
                f"The reader of --concepts-from {shared.extent}, so it reads them better than it will read new ones."
            )
        classifier = replace(plan.learner, with_intervals=True).fit(plan.cohort, runner)
        if corrected:
            with _quiet():
                plain = plan_training(cohort, settings, runner)
            note = what_changed(plain.learner.fit(plain.cohort, runner), classifier)
            classifier = replace(classifier, notes=(*classifier.notes, note))
    if out is not None:
        classifier = replace(classifier, card=replace(classifier.card, name=as_path(out).stem))
    model = Model(
        classifier, Provenance.of(plan.learner.settings, len(plan.cohort), plan.rosters, bool(corrected)), inputs
    )
    if out is not None:
        model.save(out, overwrite=parsed(Writing, options).overwrite)
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """For a second pass, whose notes the user has had."""

    def drop(record: object) -> bool:
        return False

    log.addFilter(drop)
    try:
        yield
    finally:
        log.removeFilter(drop)
