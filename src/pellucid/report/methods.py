"""A study's methods, from its own settings, and how far they answer TRIPOD+AI (Collins and others, BMJ 2024)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from pellucid.core.results import Evaluation
from pellucid.core.tables import Table
from pellucid.core.version import __version__

_FOR_THE_AUTHOR = {
    "1, 2": "Title and abstract",
    "3, 4": "Background, intended use and objectives",
    "5": "Where the data came from, and when",
    "6": "Setting, eligibility and treatments",
    "8": "How the outcome was defined and assessed, by whom, and whether blind",
    "9c": "Who drew the outlines and rated the concepts",
    "10": "Why the sample was large enough",
    "12d": "Differences between centres",
    "12g": "How predictions are to be calculated in use, and where the model file can be had",
    "13": "Whether the outcomes' imbalance was addressed",
    "16": "How the training and evaluation data differ in setting, eligibility, outcome and predictors",
    "23b": "How performance differs between centres; --by gives figures for each",
    "24": "The results of any updating; 'pellucid calibrate' shows them",
    "17": "Ethical approval",
    "18": "Funding, conflicts, protocol, registration, and sharing of data and code",
    "19": "Involvement of patients and the public",
    "20a, 20c": "The flow of participants, and how the training and evaluation cohorts compare",
    "25, 26, 27": "Interpretation, limitations, and use in care",
}


@dataclass(frozen=True)
class Methods:
    """Each text is one or more whole sentences."""

    aim: str  # but this one, which completes "We used Pellucid to"
    evidence: Sequence[str]  # each source's own account
    head: str
    threshold: str
    training: str
    scoring: str
    measures: str
    is_one_model: bool  # and not one for each fold
    is_updated: bool

    def paragraph(self, evaluation: Evaluation) -> str:
        parts = (*self.evidence, self.head, self.threshold, self.training, self.scoring, _left_out(evaluation))
        return " ".join([f"We used Pellucid {__version__} to {self.aim}.", *parts, self.measures])

    def checklist(self, evaluation: Evaluation) -> tuple[Table, Table]:
        counts = Counter(case.label for case in evaluation.cases)
        sizes = ", ".join(f"{count} with {name}" for name, count in sorted(counts.items()))
        groups = f"Results are given by {', '.join(evaluation.subgroups)}." if evaluation.subgroups else ""
        output = f"{self.threshold} {evaluation.rule.account}" if self.is_one_model else self.threshold
        updating = self.threshold if self.is_updated else "The model was not updated."
        filled = [
            ("7", "Data preparation", _CHECKS),
            ("9a, 9b", "Predictors", " ".join(self.evidence)),
            ("11", "Missing data", f"A blank value counts as the training average. {_left_out(evaluation)}"),
            ("12a", "Use of the data", f"{self.training} {self.scoring}"),
            ("12b, 12c", "The model, and how it was built", self.head),
            ("12e", "Measures of performance", self.measures),
            ("12f", "Updating", updating),
            ("14", "Fairness", f"No adjustment was made. {groups or 'No subgroup was examined; see --by.'}"),
            ("15", "Output and threshold", output),
            ("20b, 21", "Participants", f"{len(evaluation.cases)} cases were scored: {sizes}. See the cohort's table."),
            ("23a", "Performance", f"See the results, with their intervals. {groups}".strip()),
        ]
        left = dict(_FOR_THE_AUTHOR)
        if self.is_one_model:
            filled.append(
                ("22", "The model in full", "See its table here. The model file reproduces every prediction.")
            )
        else:
            left["22"] = "The model in full: these folds had one each, so give that of 'pellucid train'"
        filled.sort(key=lambda row: _number(row[0]))
        return (
            Table("TRIPOD+AI: what this study can fill in", ("Items", "Topic", "This study"), tuple(filled)),
            Table(
                "TRIPOD+AI: what is left to the author",
                ("Items", "Topic"),
                tuple(sorted(left.items(), key=lambda row: _number(row[0]))),
            ),
        )


def _number(items: str) -> int:
    return int("".join(takewhile(str.isdigit, items)))


_CHECKS = (
    "Every image was read and checked for its units and geometry. Repeated images, and known patients on both sides "
    "of a split, were looked for."
)


def _left_out(evaluation: Evaluation) -> str:
    failed = len(evaluation.failures)
    return f"{failed} case(s) could not be scored and were left out." if failed else "Every case was scored."
