"""Showing a reader a model's patterns, and applying what they say of them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Unpack

from pellucid.core.cases import Cohort, Split
from pellucid.core.classes import find_name, folded
from pellucid.core.errors import InputError, UsageError
from pellucid.core.version import __version__
from pellucid.evidence.patterns.source import Pattern, Patterns
from pellucid.evidence.registry import PretrainedReader
from pellucid.model.classifier import Classifier
from pellucid.model.provenance import PATH_OPTIONS, Provenance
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
from pellucid.workflows.arguments import as_path, cohort_from, public
from pellucid.workflows.covariates import subgroup_columns
from pellucid.workflows.gallery import Gallery, patterns_of
from pellucid.workflows.keywords import AtlasKeywords, Data, Location, ReviseKeywords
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
    with running(parsed(Running, options)) as runner:
        if (gallery := Gallery.of(model.classifier, cohort, runner)) is None:
            raise UsageError(_NO_PATTERNS)
        if not gallery.rows:
            raise InputError(f"None of the cases can be read. The first: {gallery.failures[0].reason}")
        return write(gallery.page({name: group_names(name, cohort) for name in columns}, runner))


@public(Correcting, ReadOptions, Writing, Running)
def revise(
    model: Model, data: Data, patterns: Location, out: Location | None = None, **options: Unpack[ReviseKeywords]
) -> Model:
    """Name and reject the patterns of `model` as the CSV file `patterns` says, and fit the head again.

    `data` is what it was trained on, and `out` a file to write.
    """
    if (source := patterns_of(model.classifier)) is None:
        raise UsageError(_NO_PATTERNS)
    revised = _with_verdicts(source, read_verdicts(as_path(patterns)))
    cohort = cohort_from(data, options)
    corrected = correction_files(parsed(Correcting, options).corrections)
    inputs = (*cohort.files, *corrected, as_path(patterns))
    overwrite = parsed(Writing, options).overwrite
    if out is not None:
        claim_container(as_path(out), "model", inputs, overwrite)
    if revised.rejected == source.rejected and not corrected:
        model = Model(_renamed(model.classifier, source, revised), model.provenance, inputs)
    else:
        with running(parsed(Running, options)) as runner:
            model = Model(*_refitted(model, revised, cohort, corrected, runner), inputs)
    if out is not None:
        card = replace(model.classifier.card, name=as_path(out).stem)
        model = replace(model, classifier=replace(model.classifier, card=card))
        model.save(out, overwrite=overwrite)
    return model


def _with_verdicts(source: Patterns, verdicts: Sequence[Verdict]) -> Patterns:
    known = {name: item for item in source.patterns for name in (item.title, item.numbered, str(item.number))}
    changed: dict[int, Pattern] = {}
    for verdict in verdicts:
        if (name := find_name(verdict.pattern, list(known))) is None:
            raise InputError(f"{verdict.where}: the model has no pattern '{verdict.pattern}'. Use its own atlas.")
        old = known[name]
        rejected = old.rejected if verdict.keep is None else not verdict.keep
        new = replace(old, name=verdict.name or old.name, rejected=rejected)
        if changed.setdefault(old.number, new) != new:
            raise InputError(f"{verdict.where}: an earlier row says something else of {old.numbered}. Keep one.")
    revised = replace(source, patterns=tuple(changed.get(item.number, item) for item in source.patterns))
    for one, other in permutations(revised.patterns, 2):
        if folded(one.title) in (folded(other.numbered), folded(other.title)) and not (one.rejected or other.rejected):
            raise InputError(f"Both {one.numbered} and {other.numbered} would be '{one.title}'. Name them apart.")
    if not revised.read_patterns:
        raise InputError("Every pattern is rejected. Keep one, or train again on pictures without the shortcut.")
    return revised


def _renamed(classifier: Classifier, source: Patterns, revised: Patterns) -> Classifier:
    names = {old.name: new.name for old, new in zip(source.variables, revised.variables, strict=True)}
    if taken := set(names.values()) & (classifier.explainer.columns.keys() - names.keys()):
        raise InputError(f"Other evidence of the model is called '{taken.pop()}'. Give the pattern another name.")
    stability = classifier.stability
    if stability:
        rows = tuple((names.get(name, name), again, near) for name, again, near in stability.rows)
        stability = replace(stability, rows=rows)
    sources = tuple(revised if item is source else item for item in classifier.sources)
    return replace(classifier, sources=sources, stability=stability)


def _refitted(
    model: Model, revised: Patterns, cohort: Cohort, corrected: Sequence[Path], runner: Runner
) -> tuple[Classifier, Provenance]:
    """Under the options that it was trained with."""
    old = model.classifier
    kinds = {variable.source for source in old.sources for variable in source.variables}
    asked = model.provenance.options
    if asked.get("corrections") and not corrected:
        raise UsageError("The model learnt from readers' corrections. Give them again with --corrections.")
    given = {name: value for name, value in asked.items() if name not in PATH_OPTIONS and value not in ([], {})}
    settings = parsed(Training, {**given, "anatomy": model.anatomy, "positive": old.rule.positive or None})
    reader = PretrainedReader(old.domain.anatomy, old.sources, ()) if asked["concepts_from"] else None
    cases = tuple(map(old.with_own_rois, cohort.cases))
    cohort = model.with_covariates(replace(cohort, cases=cases), {})
    plan = plan_training(cohort, settings, runner, corrected, reader, revised)
    if set(plan.cohort.classes) != set(model.classes) or not kinds <= plan.learner.sources.keys():
        raise InputError("The data lacks classes or concepts of the model, or has others. Give what it was trained on.")
    sources = {kind: learner for kind, learner in plan.learner.sources.items() if kind in kinds}
    classifier = replace(plan.learner, sources=sources).fit(plan.cohort, runner)
    rosters = (*plan.rosters[:1], *model.provenance.rosters)
    return classifier, Provenance(__version__, asked | {"corrections": bool(corrected)}, len(plan.cohort), rosters)
