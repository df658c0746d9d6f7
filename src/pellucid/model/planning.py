"""From the settings and the data to the sources that a model will learn from."""

from collections.abc import Sequence
from dataclasses import replace

from pellucid.core.errors import InputError, UsageError
from pellucid.evidence.domain import Domain
from pellucid.evidence.registry import Request, kind_named, kind_names
from pellucid.model.image_learner import ImageLearner
from pellucid.model.learner import ModelLearner
from pellucid.outcomes.outcome import Outcome
from pellucid.settings.fields import changed_options
from pellucid.validation.problems import blank_mask_problems, refuse

_HEAD_OPTIONS = ("evidence", "anatomy", "covariates", "preset", "head", "seed", "outcome")


def plan_model(requests: Sequence[tuple[Request, Domain]], outcome: Outcome) -> ModelLearner:
    """There is a request for each image of a case."""
    first = requests[0][0]
    images = tuple(_plan_image(request, domain) for request, domain in requests)
    sources = [pair for image in images for pair in image.sources.items()]
    used = {*_HEAD_OPTIONS, *outcome.options, *(name for _, learner in sources for name in learner.options)}
    if unused := [option for option in changed_options(first.settings) if option.name not in used]:
        data = "photographs" if first.on_photographs else "scans"
        kinds = ", ".join(dict(sources))
        raise UsageError(f"{unused[0].flag} has no use in a model of these {data} from {kinds}. Leave it out.")
    return ModelLearner(images, first.settings, outcome)


def _plan_image(request: Request, domain: Domain) -> ImageLearner:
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
    (name,) = request.cohort.image_names
    return ImageLearner(sources, domain, request.on_photographs, name, settings.preset == "paper")
