"""A study's methods, from its own settings, and how far they answer TRIPOD+AI (Collins and others, BMJ 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass

from pellucid.core.decision import DecisionRule
from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.core.version import __version__
from pellucid.report.narrative import rule_in_words

_FOR_THE_AUTHOR = {
    "1, 2": "Title and abstract",
    "3, 4": "Background, intended use and objectives",
    "5": "Where the data came from, and when",
    "6": "Setting, eligibility and treatments",
    "8": "How the outcome was defined and assessed, by whom, and whether blind",
    "9c": "Who drew the outlines and rated the concepts",
    "10": "Why the sample was large enough",
    "12d": "Differences between centres",
    "17": "Ethical approval",
    "18": "Funding, conflicts, protocol, registration, and sharing of data and code",
    "19": "Involvement of patients and the public",
    "20a, 20c": "The flow of participants, and how the training and evaluation cohorts compare",
    "25, 26, 27": "Interpretation, limitations, and use in care",
}


@dataclass(frozen=True)
class Methods:
    """Each text is one or more whole sentences."""

    rule: DecisionRule
    evidence: Sequence[str]  # each source's own account
    head: str
    threshold: str
    training: str
    scoring: str

    def paragraph(self, evaluation: Evaluation) -> str:
        used = f"We used Pellucid {__version__} to tell {' from '.join(self.rule.classes)}."
        if not self.rule.positive:
            used = f"We used Pellucid {__version__} to tell apart {', '.join(self.rule.classes)}."
        parts = (used, *self.evidence, self.head, self.threshold, self.training, self.scoring)
        return " ".join([*parts, _left_out(evaluation), _MEASURES])

    def checklist(self, evaluation: Evaluation) -> tuple[Table, Table]:
        sizes = ", ".join(
            f"{count} {name}" for name, count in zip(evaluation.classes, evaluation.confusion.sum(axis=1), strict=True)
        )
        groups = f"Results are given by {', '.join(evaluation.subgroups)}." if evaluation.subgroups else ""
        filled = (
            ("7", "Data preparation", _CHECKS),
            ("9a, 9b", "Predictors", " ".join(self.evidence)),
            ("11", "Missing data", f"A blank value counts as the training average. {_left_out(evaluation)}"),
            ("12a, 16", "Use of the data", f"{self.training} {self.scoring}"),
            ("12b, 12c", "The model, and how it was built", self.head),
            ("12e", "Measures of performance", _MEASURES),
            ("12f, 24", "Updating", "The model was not updated or recalibrated on the cases that it was scored on."),
            (
                "12g, 15",
                "Output and threshold",
                f"A probability for each class. {self.threshold} {rule_in_words(self.rule)}",
            ),
            ("13", "Class imbalance", "No case was resampled; the threshold allows for the classes' sizes."),
            ("14", "Fairness", f"No adjustment was made. {groups or 'No subgroup was examined; see --by.'}"),
            (
                "20b, 21",
                "Participants",
                f"{len(evaluation.cases)} cases were scored: {sizes}. See the table of the cohort.",
            ),
            ("22", "The model in full", "See its table here. The model file reproduces every prediction."),
            ("23a", "Performance", f"See the results, with their intervals. {groups}".strip()),
        )
        return (
            Table("TRIPOD+AI: what this study can fill in", ("Items", "Topic", "This study"), filled),
            Table("TRIPOD+AI: what is left to the author", ("Items", "Topic"), tuple(_FOR_THE_AUTHOR.items())),
        )


_CHECKS = (
    "Every image was read and checked for its units and geometry. Repeated images, and known patients on both sides "
    "of a split, were looked for."
)
_MEASURES = (
    "We report discrimination (AUC), sensitivity, specificity and predictive values at the model's threshold, "
    "calibration (slope, intercept and plot) and net benefit. The 95% intervals are Clopper and Pearson's, at the "
    "effective sample size that the variance between patients gives (DeLong's, for the AUC). Those of the calibration "
    "slope and intercept are Wald's, from the larger of the model's and the jackknife's standard error."
)


def _left_out(evaluation: Evaluation) -> str:
    failed = len(evaluation.failures)
    return f"{failed} case(s) could not be scored and were left out." if failed else "Every case was scored."
