"""Sheet columns as evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from pellucid.core.cases import Case
from pellucid.core.classes import find_concept, find_name
from pellucid.core.numbers import column_numbers, is_missing
from pellucid.core.variables import Kind, Variable
from pellucid.core.wording import amount, span
from pellucid.evidence.source import Reading, Source
from pellucid.runtime.runner import Measurement
from pellucid.writing.container import Stored


def cell_of(case: Case, column: str) -> str:
    return case.columns.get(column) or case.columns.get(find_concept(column, list(case.columns)) or "", "")


@dataclass(frozen=True, eq=False)
class Covariates(Source):
    columns: tuple[Variable, ...]
    usual: Mapping[str, tuple[float, float]]  # each number's 10th and 90th percentiles in training

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.columns

    @property
    def observer(self) -> None:
        return None

    @property
    def sheet_columns(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.columns)

    @property
    def account(self) -> str:
        return f"The model could also read {', '.join(self.sheet_columns)} from the patient's record."

    def read(self, case: Case, observed: Measurement) -> Reading:
        values: list[float] = []
        notes, doubts = [], []
        for variable in self.columns:
            name, text = variable.name, cell_of(case, variable.name)
            found = [np.nan] * variable.width
            if is_missing(text):
                notes.append(f"Its {name} is blank, so it counts as the training average.")
            elif variable.kind is not Kind.CATEGORY:
                found = column_numbers(name, [text]).tolist()
                low, high = self.usual[name]
                if high > low and not low - 3 * (high - low) <= found[0] <= high + 3 * (high - low):
                    doubts.append(f"Its {name}, {amount(found[0])}, is far from the usual {span(low, high)}.")
            elif level := find_name(text, variable.levels):
                found = [float(other == level) for other in variable.levels]
            else:
                doubts.append(
                    f"Its {name}, '{text}', is none of those learnt ({', '.join(variable.levels)}), so it counts as "
                    "the training average."
                )
            values += found
        return Reading(np.array(values), notes=tuple(notes), doubts=tuple(doubts))

    def stored(self) -> Stored:
        return Stored("covariates", {"version": 1, **msgspec.to_builtins(self)})

    @classmethod
    def restore(cls, stored: Stored) -> "Covariates":
        return msgspec.convert(stored.settings, cls)
