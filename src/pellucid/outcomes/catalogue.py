"""The outcomes, by the names that --outcome and model files use."""

from pellucid.core.cases import Cohort
from pellucid.core.errors import UsageError
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.grades import Grades
from pellucid.outcomes.numbers import Numbers
from pellucid.outcomes.outcome import Outcome
from pellucid.outcomes.survival import Survival
from pellucid.settings.fields import changed_options
from pellucid.settings.training import Training

OUTCOMES: dict[str, type[Outcome]] = {kind.rule_type.outcome: kind for kind in (Classes, Grades, Numbers, Survival)}


def outcome_of(settings: Training, cohort: Cohort) -> Outcome:
    for option in changed_options(settings):
        for name, kind in OUTCOMES.items():
            if option.name in kind.options and name != settings.outcome:
                raise UsageError(f"{option.flag} goes with --outcome {name}. Leave it out, or give that.")
    return OUTCOMES[settings.outcome].of(settings, cohort)
