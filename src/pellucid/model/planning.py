"""From the settings and the data to the sources that a model will learn from."""

from dataclasses import replace

from pellucid.core.errors import InputError, UsageError
from pellucid.evidence.domain import Domain
from pellucid.evidence.registry import Request, kind_named, kind_names
from pellucid.model.learner import ModelLearner
from pellucid.outcomes.catalogue import outcome_of
from pellucid.settings.fields import changed_options
from pellucid.validation.problems import blank_mask_problems, refuse

_HEAD_OPTIONS = ("evidence", "anatomy", "covariates", "preset", "head", "seed", "positive", "sensitivity")


def plan_model(request: Request, domain: Domain) -> ModelLearner:
    settings = request.settings
    if unknown := [name for name in settings.evidence if name not in kind_names()]:
        raise UsageError(f"--evidence is '{unknown[0]}'. Choose from: {', '.join(kind_names())}.")
    if request.anatomy.photographic and (request.on_own_backbone or "measurements" in settings.evidence):
        refuse(list(blank_mask_problems(request.cohort)))
    sources = {}
    for name in kind_names():
        kind = kind_named(name)
        by_name = name in settings.evidence
        is_allowed = by_name or not (settings.evidence and kind.needs_naming)
        if is_allowed and (learner := kind.propose(replace(request, by_name=by_name))):
            sources[name] = learner
    if not settings.evidence and not any(learner.reads_images for learner in sources.values()):
        shipped = "".join(f", give --concepts-from {name}" for name in request.anatomy.readers)
        raise InputError(
            f"{request.cohort.cases[0].path} and the rest are photographs with no concept labels, which these "
            f"options need. Leave the options out to find patterns, add 'concept:NAME' columns{shipped}, or give "
            "--evidence contours to read them in grey."
        )
    used = {*_HEAD_OPTIONS, *(name for learner in sources.values() for name in learner.options)}
    if unused := [option for option in changed_options(settings) if option.name not in used]:
        data = "photographs" if request.on_photographs else "scans"
        raise UsageError(
            f"{unused[0].flag} has no use in a model of these {data} from {', '.join(sources)}. Leave it out."
        )
    return ModelLearner(sources, settings, domain, outcome_of(settings), request.on_photographs)
