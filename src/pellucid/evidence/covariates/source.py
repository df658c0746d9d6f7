"""Sheet columns as evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import msgspec
import numpy as np

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.cases import Case
from pellucid.core.classes import find_concept
from pellucid.core.codes import Codes
from pellucid.core.errors import InputError
from pellucid.core.numbers import column_numbers, column_unit, is_missing
from pellucid.core.units import conversion
from pellucid.core.variables import Kind, Variable
from pellucid.core.wording import amount, span
from pellucid.evidence.source import Reading, Source
from pellucid.reading.cell_values import ANSWERS, is_usual_code, word_of
from pellucid.runtime.runner import Features
from pellucid.writing.container import Stored


def cell_of(case: Case, column: str) -> str:
    return case.columns.get(column) or case.columns.get(find_concept(column, list(case.columns)) or "", "")


@dataclass(frozen=True, eq=False)
class Covariates(Source):
    columns: tuple[Variable, ...]
    usual: Mapping[str, tuple[float, float]]  # each number's 10th and 90th percentiles in training
    given_codes: Codes = field(default_factory=Codes)

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.columns

    @property
    def extractor(self) -> None:
        return None

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.columns)

    @property
    def codes(self) -> Codes:
        return self.given_codes

    @property
    def account(self) -> str:
        return f"The model could also read {', '.join(self.sheet_columns)} from the patient's record."

    def read(self, case: Case, features: Features) -> Reading:
        readings = [self._read_cell(variable, cell_of(case, variable.name)) for variable in self.columns]
        return Reading(
            np.concatenate([reading.values for reading in readings]),
            notes=tuple(note for reading in readings for note in reading.notes),
            doubts=tuple(doubt for reading in readings for doubt in reading.doubts),
        )

    def _read_cell(self, variable: Variable, text: str) -> Reading:
        blank = np.full(variable.width, np.nan)
        if level := _level_of(variable, text):
            return Reading(np.array([float(other == level) for other in variable.levels]))
        if is_missing(text):
            return Reading(blank, notes=(f"Its {variable.name} is blank, so it counts as the training average.",))
        if variable.kind is not Kind.CATEGORY:
            return self._read_number(variable, text)
        doubt = (
            f"Its {variable.name}, '{text}', is none of those learnt ({', '.join(variable.levels)}), so it counts as "
            "the training average."
        )
        return Reading(blank, doubts=(doubt,))

    def _read_number(self, variable: Variable, text: str) -> Reading:
        name = variable.name
        (written,) = column_numbers(name, [text]).tolist()
        unit = column_unit([text])
        factor = conversion(unit, variable.unit) if unit and variable.unit else 1.0
        if factor is None:
            raise InputError(f"Its {name} is '{text}', and the model learnt it in {variable.unit}. Give it in those.")
        value = written * factor
        low, high = self.usual[name]
        doubts = []
        # An age with no unit is in years.
        if unit not in ("", "years") and not variable.unit:
            doubts.append(f"Its {name} is in {unit}, and the model learnt bare numbers, perhaps in another unit.")
        is_far = high > low and not low - 3 * (high - low) <= value <= high + 3 * (high - low)
        may_be_code = is_usual_code(written) and (value < 0 <= low or value > 2 * high - low > high)
        is_bare_share = variable.unit == "%" and not unit and 0 < value < min(1, low)
        if (is_far or may_be_code or is_bare_share) and not self.codes.is_real(name, text):
            doubts.append(f"Its {name}, {amount(value)}, is far from the usual {span(low, high, variable.unit)}.")
        return Reading(np.array([value]), doubts=tuple(doubts))

    def stored(self) -> Stored:
        return Stored("covariates", {"version": 1, **msgspec.to_builtins(self)})

    @classmethod
    def restore(cls, stored: Stored, anatomy: Anatomy) -> Covariates:
        return msgspec.convert(stored.settings, cls)


def _level_of(variable: Variable, text: str) -> str | None:
    """Y is yes, and so is present, to a covariate that has one level for yes."""
    word = word_of(text)
    answers = [level for level in variable.levels if word in ANSWERS and ANSWERS.get(word_of(level)) is ANSWERS[word]]
    same = find_concept(word, [word_of(level) for level in variable.levels])
    if same is not None:
        return next(level for level in variable.levels if word_of(level) == same)
    return answers[0] if len(answers) == 1 and word != "-" else None
