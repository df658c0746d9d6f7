"""A column of concept labels: its scale, settled from all its cells, and each cell's value."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from pellucid.core.concepts import ConceptKind, ConceptScale, ConceptValue, degree
from pellucid.core.errors import InputError
from pellucid.core.numbers import is_missing, small_number
from pellucid.reading.cell_values import (
    ANSWERS,
    DASHES,
    DOUBTFUL_DASH,
    YES,
    count_words,
    doubtful_words,
    likely_codes,
    usual_words,
    word_of,
)
from pellucid.reading.columns import CONCEPT
from pellucid.reading.fields import check_cell
from pellucid.reading.paths import natural_key

_ENOUGH_TO_SHOW_A_STRAY = 10
_HIGHEST_USUAL_GRADE = 10
_YES_OR_NO = "Write 1 or 0, or leave it blank for unknown."


@dataclass(frozen=True)
class ConceptColumn:
    name: str
    scale: ConceptScale
    values: Mapping[str, ConceptValue]  # by a cell's word
    faults: Mapping[str, str] = field(default_factory=dict)  # likewise

    def read(self, text: str) -> ConceptValue | None:
        """None for unknown."""
        if not is_missing(text):
            check_cell(f"concept '{self.name}'", text)
        if (word := word_of(text)) in self.faults:
            raise InputError(f"'{CONCEPT}{self.name}' is '{text}'{self.faults[word]}")
        return self.values.get(word)


def concept_column(name: str, texts: Sequence[str]) -> ConceptColumn:
    counts = count_words(texts)
    has_dash = not DASHES.isdisjoint(texts)
    column = _settled(name, counts)
    has_absent = any(value is False or degree(str(value)) == 0 for value in column.values.values())
    if has_dash and counts and not has_absent and column.scale.kind is not ConceptKind.GRADE:
        fault = f", {DOUBTFUL_DASH}."
        return ConceptColumn(name, column.scale, column.values, {**column.faults, "-": fault})
    return column


def ordered_levels(levels: Iterable[str]) -> tuple[str, ...]:
    """By degree where every word has one; otherwise absent first, and then sorted."""
    names = sorted(levels, key=natural_key)
    if all(degree(name) is not None for name in names):
        return tuple(sorted(names, key=lambda name: degree(name) or 0))
    return tuple(sorted(names, key=lambda name: degree(name) != 0))


def _settled(name: str, counts: Counter[str]) -> ConceptColumn:
    numbers = {word: number for word in counts if (number := small_number(word)) is not None}
    answers: dict[str, ConceptValue] = {word: ANSWERS[word] for word in counts if word in ANSWERS}
    answers |= {word: number == 1 for word, number in numbers.items() if number in (0, 1)}
    words = [word for word in counts if word not in numbers]
    if len(answers) == len(counts):
        return ConceptColumn(name, ConceptScale(), answers)
    mostly_numbers = 2 * sum(counts[word] for word in numbers) >= counts.total()
    if mostly_numbers and not numbers.keys() <= answers.keys():
        return _grades(name, numbers, counts, words)
    if mostly_numbers or not YES.isdisjoint(words):
        faults = {word: f", in a column of yes and no. {_YES_OR_NO}" for word in counts if word not in answers}
        return ConceptColumn(name, ConceptScale(), answers, faults)
    return _levels(name, Counter({word: counts[word] for word in words}), numbers)


def _grades(name: str, numbers: Mapping[str, float], counts: Counter[str], words: Sequence[str]) -> ConceptColumn:
    faults = dict.fromkeys(words, ", in a column of numbers. Write a number, or leave it blank for unknown.")
    grades = [number for word, number in numbers.items() for _ in range(counts[word])]
    strays = [_stray_grade(grades), *likely_codes(np.array(grades))]
    fault = ", far from the column's other values. Correct it, or leave it blank for unknown."
    faults |= {word: fault for word, number in numbers.items() if number in strays}
    low = math.floor(min(numbers.values()))
    high = math.ceil(max(numbers.values()))
    low = min(low, 1) if high <= _HIGHEST_USUAL_GRADE else low  # no case of a cohort need have the lowest grade
    return ConceptColumn(name, ConceptScale(ConceptKind.GRADE, low, high), numbers, faults)


def _stray_grade(grades: list[float]) -> float | None:
    """A slip such as 11, or a code for unknown such as 99, which would make a grade of yes/no or stretch a scale."""
    enough = len(grades) >= _ENOUGH_TO_SHOW_A_STRAY
    for extreme in (max(grades), min(grades)):
        rest = [grade for grade in grades if grade != extreme]
        if len(set(rest)) < 2 or 2 * len(rest) <= len(grades):
            continue
        gap = max(extreme - max(rest), min(rest) - extreme)
        if set(rest) == {0, 1}:
            if gap > 1 or (enough and len(rest) == len(grades) - 1):
                return extreme
        elif enough and max(rest) <= _HIGHEST_USUAL_GRADE and gap > 2 * max(max(rest) - min(rest), 2):
            return extreme
    return None


def _levels(name: str, counts: Counter[str], numbers: Iterable[str]) -> ConceptColumn:
    usual = usual_words(counts)
    faults = dict.fromkeys(numbers, ", in a column of named levels. Write its level, or leave it blank for unknown.")
    faults |= {word: f", {doubt}." for word, doubt in doubtful_words(counts).items()}
    return ConceptColumn(
        name, ConceptScale(ConceptKind.LEVELS, levels=ordered_levels(set(usual.values()))), usual, faults
    )
