"""The outcomes, by the names that model files use."""

from pellucid.outcomes.classes import Classes
from pellucid.outcomes.outcome import Outcome
from pellucid.settings.training import Training

OUTCOMES: dict[str, type[Outcome]] = {Classes.name: Classes}


def outcome_of(settings: Training) -> Outcome:
    return Classes.of(settings)
