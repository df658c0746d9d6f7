"""What a head can read: one named thing, with its meaning."""

from dataclasses import dataclass
from enum import StrEnum

Mark = bool | float | str
"""What a person says of a concept: present or absent, a grade, or a level's name."""


class Kind(StrEnum):
    QUANTITY = "quantity"
    GRADE = "grade"
    YES_NO = "yes/no"
    CATEGORY = "category"


@dataclass(frozen=True)
class CallRecord:
    """How one call of a concept, such as "present", fared on cases that the reader was not fitted to."""

    right: int
    made: int
    true: int  # the cases in which it would have been right


@dataclass(frozen=True)
class Variable:
    """It takes one column of values, or one for each level of a category."""

    name: str
    source: str  # the kind of evidence, as --evidence names it
    kind: Kind = Kind.QUANTITY
    meaning: str = ""  # plain words, where the name is not
    unit: str = ""
    region: str = ""
    zero_means: str = ""  # such as "none", where 0 is no measurement but an absence
    levels: tuple[str, ...] = ()
    ends: tuple[float, float] = (0.0, 1.0)  # a grade's range; or the values that stand for absent and present
    rated: bool = False  # a reader can judge it from the image, and so overrule it
    reliability: float | None = None  # on cases that it was not fitted to: an AUC, or Spearman's rho for a grade
    calls: tuple[CallRecord, ...] = ()  # absent and present, or each level; a grade has one, right within a point
    record: str = ""  # how it fared in training's own tests, in a sentence
    always_listed: bool = False  # shown even where the head gives it no weight
    is_size: bool = False  # the plain size of a lesion, which a model is held against
    logarithmic: bool = False  # it was learnt as a logarithm, so a head reads it as one, skewed or not
    priority: float = 1.0  # below 1 for what a reader finds harder to picture; 0 is never chosen
    images: tuple[str, ...] = ()  # where a case has several: the one that it is read in, or the two of a change

    @property
    def width(self) -> int:
        return len(self.levels) if self.kind is Kind.CATEGORY else 1

    @property
    def title(self) -> str:
        return self.meaning or self.name
