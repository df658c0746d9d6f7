"""Listing a data set's cases, and finding all that is wrong with it."""

from dataclasses import replace
from typing import Unpack

from pellucid.anatomy.recognition import Recognition, anatomy_in_words, choose_anatomy
from pellucid.core.cases import Cohort, Split, of_image
from pellucid.outcomes.catalogue import outcome_of
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.validation.checks import Checked, check_cohort
from pellucid.validation.problems import blank_mask_problems
from pellucid.workflows.arguments import cohort_from, public
from pellucid.workflows.keywords import CheckKeywords, Data, ReadKeywords, Sheet


@public(ReadOptions, Training)
def read_data(data: Sheet, **options: Unpack[ReadKeywords]) -> Cohort:
    """List the cases of `data` without reading its images. Every function takes the result in place of a path."""
    return cohort_from(data, options).for_preset(parsed(Training, options).preset)


@public(Training, ReadOptions, Running)
def check(data: Data, **options: Unpack[CheckKeywords]) -> Checked:
    """Read every case of `data`. The result's `problems` would stop training; its `warnings` would not."""
    settings = parsed(Training, options)
    cohort = cohort_from(data, options)
    outcome = outcome_of(settings, cohort)
    cohort = outcome.labelled(cohort)
    training = cohort.where(Split.TRAIN, Split.VALIDATION, None)
    with running(parsed(Running, options)) as runner:
        checked = check_cohort(cohort, runner, with_concepts=bool(cohort.concepts))
        anatomies = {
            name: choose_anatomy(
                settings.anatomy, None, Recognition.of((training.only(name) or cohort.only(name)).cases, runner)
            )
            for name in cohort.image_names
        }
    problems = list(checked.problems)
    notes = list(cohort.notes)
    for name, anatomy in anatomies.items():
        problems += blank_mask_problems(training.only(name)) if anatomy.photographic else ()
        notes.append(of_image(name, anatomy_in_words(anatomy)))
    notes += outcome.in_words(cohort) if len(cohort.classes) > 2 or settings.outcome != "class" else ()
    return replace(checked, problems=tuple(problems), anatomy=anatomies[cohort.image_names[0]].name, notes=tuple(notes))
