"""A sheet's further columns, made ready for a model. Only a whole column shows what 1,450, 999 or a dash means."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort
from pellucid.core.classes import find_concept
from pellucid.core.codes import Codes
from pellucid.core.concepts import degree
from pellucid.core.errors import InputError
from pellucid.core.numbers import column_numbers, column_unit, holds_numbers, is_missing
from pellucid.reading.cell_values import (
    ANSWERS,
    DASHES,
    DOUBTFUL_DASH,
    count_words,
    doubtful_words,
    has_pluses,
    likely_codes,
    usual_words,
    word_of,
)
from pellucid.reading.fields import check_cell
from pellucid.reading.naming import usual_spellings

_FEWEST_TO_JUDGE = 10  # cases, for what lies far from the rest


def with_settled_columns(cohort: Cohort, names: Sequence[str]) -> Cohort:
    """Each number is written plainly, with its unit; each level has one spelling; and what is not known is blank."""
    columns = cohort.further_columns
    cases = cohort.cases
    for column in filter(None, (find_concept(name, columns) for name in names)):
        texts = _settled(column, [case.columns.get(column, "") for case in cases], cohort.codes)
        cases = tuple(
            replace(case, columns={**case.columns, column: text}) for case, text in zip(cases, texts, strict=True)
        )
    return replace(cohort, cases=cases)


def _settled(name: str, texts: Sequence[str], codes: Codes) -> list[str]:
    texts = ["" if codes.is_missing(name, text) else text for text in texts]
    for text in {text for text in texts if not is_missing(text)}:
        check_cell(f"'{name}' of a case", text)
    if holds_numbers(texts) and not has_pluses(texts):
        return settled_numbers(name, texts, codes)
    return _levels(name, texts, codes)


def settled_numbers(name: str, texts: Sequence[str], codes: Codes) -> list[str]:
    values = column_numbers(name, texts)
    for code in likely_codes(values) if len(texts) >= _FEWEST_TO_JUDGE else ():
        if not codes.is_real(name, f"{code:.10g}"):
            pair = shlex.quote(f"{name}={code:.10g}")
            raise InputError(
                f"Column '{name}' holds {code:.10g} in {np.count_nonzero(values == code)} case(s), apart from its "
                f"other values. If that means missing, leave it blank or give --missing {pair}. If it is real, give "
                f"--real {pair}."
            )
    unit = column_unit(texts)
    return ["" if np.isnan(value) else f"{_plain(value)} {unit}".strip() for value in values]


def _plain(value: float) -> str:
    """With no three decimals, which could be taken for thousands."""
    text = f"{value:.12g}"
    return f"{text}0" if len(text.partition(".")[2]) == 3 else text


def _levels(name: str, texts: Sequence[str], codes: Codes) -> list[str]:
    counts = count_words(texts)
    levels = usual_words(counts)
    if counts.keys() <= ANSWERS.keys():
        commonest = {ANSWERS[word]: word for word, _ in reversed(counts.most_common())}
        levels = {word: commonest[ANSWERS[word]] for word in counts}
    doubts = doubtful_words(Counter(levels[word] for word in counts.elements()))
    lacks_absent = all(ANSWERS.get(word) or degree(word) for word in counts)
    if counts and lacks_absent and not DASHES.isdisjoint(texts):
        doubts["-"] = DOUBTFUL_DASH
    spellings = {word_of(text): text for text in usual_spellings(texts).values()} | {"-": "-"}
    for word, doubt in doubts.items():
        if not codes.is_real(name, word):
            pair = shlex.quote(f"{name}={spellings[word]}")
            raise InputError(
                f"Column '{name}' holds '{spellings[word]}', {doubt}. If it is a level, give --real {pair}."
            )
    if codes.is_real(name, "-"):
        levels["-"] = "-"
    return [spellings[levels[word]] if (word := word_of(text)) in levels else "" for text in texts]
