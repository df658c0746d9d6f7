"""Showing a reader a model's patterns, and applying what they say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import permutations
from pathlib import Path
from typing import Unpack

from pellucid.core.cases import Cohort, Split, of_image
from pellucid.core.classes import find_name, folded
from pellucid.core.errors import InputError, UsageError
from pellucid.core.tables import Frame
from pellucid.core.version import __version__
from pellucid.evidence.patterns.source import Pattern, Patterns
from pellucid.evidence.registry import PretrainedReader
from pellucid.model.classifier import Classifier
from pellucid.model.provenance import PATH_OPTIONS, Provenance
from pellucid.reading.cells import sheet_path
from pellucid.reading.corrections import correction_files
from pellucid.reading.covariates import with_settled_columns
from pellucid.reading.verdicts import Verdict, read_verdicts
from pellucid.runtime.runner import Runner
from pellucid.runtime.running import running
from pellucid.settings.commands import Correcting, Scoring
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running, Writing
from pellucid.settings.training import Training
from pellucid.validation.subgroups import group_names
from pellucid.workflows.arguments import as_path, as_sheet, cohort_from, log, public
from pellucid.workflows.covariates import subgroup_columns, with_images
from pellucid.workflows.gallery import atlas_of, galleries_of, patterns_of
from pellucid.workflows.keywords import AtlasKeywords, Data, Location, ReviseKeywords, Sheet
from pellucid.workflows.model import Model
from pellucid.workflows.training import plan_training
from pellucid.writing.container import claim_container
from pellucid.writing.ownership import claim_file

_NO_PATTERNS = "This model reads no patterns. Train one with --evidence patterns."


@public(Scoring, ReadOptions, Writing, Running)
def atlas(model: Model, data: Data, out: Location, **options: Unpack[AtlasKeywords]) -> Path:
    """Write the page `out`, which shows each pattern of `model` by its examples in `data`, less any test rows."""
    cohort = cohort_from(data, options, False)
    write = claim_file(as_path(out), "atlas", (".html",), cohort.files, parsed(Writing, options).overwrite)
    # What a reader rejects shapes the model, so they do not see the cases that will score it.
    cohort = cohort.where(Split.TRAIN, Split.VALIDATION, None) or cohort
    columns = subgroup_columns(cohort, parsed(Scoring, options).by)
    cohort = with_settled_columns(cohort, columns)
    if not patterns_of(model.classifier):
        raise UsageError(_NO_PATTERNS)
    cohort = model.labelled(with_images(cohort, model.classifier.image_names))
    with running(parsed(Running, options)) as runner:
        galleries = galleries_of(model.classifier, cohort, runner)
        if not any(gallery.rows for gallery in galleries):
            raise InputError(f"None of the cases can be read. The first: {galleries[0].failures[0].reason}")
        return write(atlas_of(galleries, cohort, {name: group_names(name, cohort) for name in columns}, runner))


@public(Correcting, ReadOptions, Writing, Running)
def revise(
    model: Model, data: Data, patterns: Sheet, out: Location | None = None, **options: Unpack[ReviseKeywords]
) -> Model:
    """Name and reject the patterns of `model` as the CSV file `patterns` says, and fit the head again.

    `data` is what it was trained on, and `out` a file to write.
    """
    if not (sources := patterns_of(model.classifier)):
        raise UsageError(_NO_PATTERNS)
    revised = _with_verdicts(sources, read_verdicts(as_sheet(patterns)))
    cohort = cohort_from(data, options)
    corrected = correction_files(parsed(Correcting, options).corrections)
    inputs = (*cohort.files, *map(sheet_path, (*corrected, as_sheet(patterns))))
    overwrite = parsed(Writing, options).overwrite
    if out is not None:
        claim_container(as_path(out), "model", inputs, overwrite)
    if all(revised[image].rejected == source.rejected for image, source in sources.items()) and not corrected:
        model = Model(reduce(partial(_renamed, revised), sources, model.classifier), model.provenance, inputs)
    else:
        with running(parsed(Running, options)) as runner:
            model = Model(*_refitted(model, revised, cohort, corrected, runner), inputs)
    if out is not None:
        card = replace(model.classifier.card, name=as_path(out).stem)
        model = replace(model, classifier=replace(model.classifier, card=card))
        model.save(out, overwrite=overwrite)
    return model


def _with_verdicts(sources: Mapping[str, Patterns], verdicts: Sequence[Verdict]) -> dict[str, Patterns]:
    known = {
        of_image(image, name): (image, item)
        for image, source in sources.items()
        for item in source.patterns
        for name in (item.title, item.numbered, str(item.number))
    }
    changed: dict[tuple[str, Pattern], Pattern] = {}
    for verdict in verdicts:
        if (name := find_name(verdict.pattern, list(known))) is None:
            raise InputError(f"{verdict.where}: the model has no pattern '{verdict.pattern}'. Use its own atlas.")
        _, old = known[name]
        rejected = old.rejected if verdict.keep is None else not verdict.keep
        new = replace(old, name=verdict.name or old.name, rejected=rejected)
        if changed.setdefault(known[name], new) != new:
            raise InputError(f"{verdict.where}: an earlier row says something else of {old.numbered}. Keep one.")
    return {
        image: _checked(replace(source, patterns=tuple(changed.get((image, item), item) for item in source.patterns)))
        for image, source in sources.items()
    }


def _checked(revised: Patterns) -> Patterns:
    for one, other in permutations(revised.patterns, 2):
        if folded(one.title) in (folded(other.numbered), folded(other.title)) and not (one.rejected or other.rejected):
            raise InputError(f"Both {one.numbered} and {other.numbered} would be '{one.title}'. Name them apart.")
    if not revised.read_patterns:
        raise InputError("Every pattern is rejected. Keep one, or train again on pictures without the shortcut.")
    return revised


def _renamed(revised: Mapping[str, Patterns], classifier: Classifier, image: str) -> Classifier:
    source = patterns_of(classifier)[image]
    pairs = zip(source.variables, revised[image].variables, strict=True)
    names = {of_image(image, old.name): of_image(image, new.name) for old, new in pairs}
    if taken := set(names.values()) & (classifier.explainer.columns.keys() - names.keys()):
        raise InputError(f"Other evidence of the model is called '{taken.pop()}'. Give the pattern another name.")
    stability = classifier.stability
    if stability:
        rows = tuple((names.get(name, name), again, near) for name, again, near in stability.rows)
        stability = replace(stability, rows=rows)
    return replace(classifier.with_source(source, revised[image]), stability=stability)


def _refitted(
    model: Model, revised: Mapping[str, Patterns], cohort: Cohort, corrected: Sequence[Path | Frame], runner: Runner
) -> tuple[Classifier, Provenance]:
    """Under the options that it was trained with."""
    old = model.classifier
    asked = model.provenance.options
    if asked.get("corrections") and not corrected:
        raise UsageError("The model learnt from readers' corrections. Give them again with --corrections.")
    given = {name: value for name, value in asked.items() if name not in PATH_OPTIONS and value not in ([], {})}
    anatomy = model.anatomy if len(old.images) == 1 else asked.get("anatomy")
    settings = parsed(Training, {**given, "anatomy": anatomy, "positive": old.rule.positive or None})
    reader = PretrainedReader(old.domain.anatomy, old.images[0].sources, ()) if asked["concepts_from"] else None
    cases = tuple(map(old.with_own_rois, cohort.cases))
    cohort = model.with_covariates(replace(cohort, cases=cases), {})
    plan = plan_training(cohort, settings, runner, corrected, reader, revised)
    if model.provenance.calibration:
        log.warning("Warning: the head is fitted anew, so run 'pellucid calibrate' on the new model again.")
    has_others = model.outcome in ("class", "grade") and set(plan.cohort.classes) != set(model.classes)
    images = []
    for learner, image in zip(plan.learner.images, old.images, strict=True):
        kinds = {variable.source for variable in image.variables}
        if has_others or not kinds <= learner.sources.keys():
            raise InputError(
                "The data lacks classes or concepts of the model, or has others. Give what it was trained on."
            )
        images.append(replace(learner, sources={kind: item for kind, item in learner.sources.items() if kind in kinds}))
    classifier = replace(plan.learner, images=tuple(images), with_intervals=True).fit(plan.cohort, runner)
    rosters = (*plan.rosters[:1], *model.provenance.rosters)
    return classifier, Provenance(__version__, asked | {"corrections": bool(corrected)}, len(plan.cohort), rosters)
