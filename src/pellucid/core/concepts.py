"""What a concept's labels can be: yes or no, a grade, or one of several named levels."""

from dataclasses import dataclass
from enum import StrEnum

from pellucid.core.classes import joined

ConceptValue = bool | float | str

_DEGREES = (
    "absent none no not nil negative normal -",
    "minimal trace slight verylow verymild",
    "mild low weak small few rare sparse +",
    "moderate medium intermediate some ++",
    "marked high strong large many +++",
    "severe extensive veryhigh ++++",
    "verysevere",
)
_DEGREE_OF = {word: degree for degree, words in enumerate(_DEGREES) for word in words.split()}


def degree(level: str) -> int | None:
    """How much of a thing the word says that there is, from 0 for none; None where it names no amount."""
    return _DEGREE_OF.get(joined(level))


class ConceptKind(StrEnum):
    YES_NO = "yes/no"
    GRADE = "grade"
    LEVELS = "levels"


@dataclass(frozen=True)
class ConceptScale:
    kind: ConceptKind = ConceptKind.YES_NO
    low: int = 0  # a grade's bounds
    high: int = 1
    levels: tuple[str, ...] = ()
