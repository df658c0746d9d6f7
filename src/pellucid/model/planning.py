"""From the settings and the data to the sources that a model will learn from."""

from pellucid.core.cases import Cohort
from pellucid.core.errors import InputError, UsageError
from pellucid.evidence.registry import Lender, Request, kind_named, kind_names
from pellucid.model.learner import ModelLearner
from pellucid.settings.fields import changed_options
from pellucid.settings.training import Training
from pellucid.validation.problems import blank_mask_problems, refuse

_HEAD_OPTIONS = ("evidence", "method", "covariates", "preset", "head", "seed", "positive", "sensitivity")


def plan_model(
    settings: Training, cohort: Cohort, photographs: bool, lender: Lender | None = None, coloured: bool = False
) -> ModelLearner:
    for name in (name for name in settings.kinds if name not in kind_names()):
        raise UsageError(f"--evidence is '{name}'. Choose from: {', '.join(kind_names())}.")
    if Request(settings, cohort, photographs, False, lender, coloured).dermoscopic or (
        photographs and "measurements" in settings.kinds
    ):
        refuse(list(blank_mask_problems(cohort)))
    sources = {}
    for name in kind_names():
        kind, by_name = kind_named(name), name in settings.kinds
        if by_name or not (settings.kinds and kind.needs_naming):
            learner = kind.propose(Request(settings, cohort, photographs, by_name, lender, coloured))
            if learner is not None:
                sources[name] = learner
    if not settings.kinds and not any(learner.reads_images for learner in sources.values()):
        raise InputError(
            f"{cohort.cases[0].path} and the rest are colour photographs with no concept labels. For skin "
            "lesions, give --concepts-from dermoscopy. Otherwise add 'concept:NAME' columns, or give --method contours "
            "to read them in grey."
        )
    used = {*_HEAD_OPTIONS, *(name for learner in sources.values() for name in learner.options)}
    for option in (option for option in changed_options(settings) if option.name not in used):
        data = "photographs" if photographs else "scans"
        raise UsageError(
            f"{option.flag} has no use in a model of these {data} from {', '.join(sources)}. Leave it out."
        )
    return ModelLearner(sources, settings, photographs)
