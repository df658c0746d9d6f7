"""Listing a data set's cases, and finding all that is wrong with it."""

from dataclasses import replace
from typing import Unpack

from pellucid.anatomy.recognition import Recognition, anatomy_in_words, choose_anatomy
from pellucid.core.cases import Cohort, Split
from pellucid.runtime.running import running
from pellucid.settings.fields import parsed
from pellucid.settings.reading import ReadOptions
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.validation.checks import Checked, check_cohort
from pellucid.validation.problems import blank_mask_problems
from pellucid.workflows.arguments import cohort_from, public
from pellucid.workflows.keywords import CheckKeywords, Data, Location, ReadKeywords


@public(ReadOptions, Training)
def read_data(data: Location, **options: Unpack[ReadKeywords]) -> Cohort:
    """List the cases of `data` without reading its images. Every function takes the result in place of a path."""
    return cohort_from(data, options).for_preset(parsed(Training, options).preset)


@public(Training, ReadOptions, Running)
def check(data: Data, **options: Unpack[CheckKeywords]) -> Checked:
    """Read every case of `data`. The result's `problems` would stop training; its `warnings` would not."""
    cohort = cohort_from(data, options)
    with running(parsed(Running, options)) as runner:
        checked = check_cohort(cohort, runner, with_concepts=bool(cohort.concepts))
        training = cohort.where(Split.TRAIN, Split.VALIDATION, None)
        recognition = Recognition.of((training if training.cases else cohort).cases, runner)
    anatomy = choose_anatomy(parsed(Training, options).anatomy, None, recognition)
    problems = (*checked.problems, *(blank_mask_problems(training) if anatomy.photographic else ()))
    return replace(checked, problems=problems, anatomy=anatomy.name, notes=(*cohort.notes, anatomy_in_words(anatomy)))
