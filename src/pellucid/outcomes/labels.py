"""Reading a cohort's labels as a model's classes, as grades or as numbers."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pellucid.core.cases import Cohort, Split
from pellucid.core.classes import find_name, folded
from pellucid.core.concepts import degree
from pellucid.core.errors import InputError, UsageError
from pellucid.core.numbers import column_numbers, column_unit, is_missing, small_number
from pellucid.core.units import conversion
from pellucid.reading.covariates import settled_numbers

_ROMAN = {"0": 0, "i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6}
_NUMBERED = re.compile(r"(.*?)[-_ ]*([0-9]+|\b(?:i{1,3}|iv|vi?))\+?")
_MOST_NAMED = 10


def in_classes(classes: tuple[str, ...], cohort: Cohort) -> Cohort:
    labels = {case.label for case in cohort.cases if case.label}
    spelling = {name: find_name(name, classes) for name in labels}
    if unknown := sorted(name for name, known in spelling.items() if known is None):
        raise UsageError(
            f"The data has classes that the model lacks: {', '.join(unknown)}. The model's are "
            f"{', '.join(classes)}. Rename them with --map-class THEIRS=OURS, or keep some with --classes."
        )
    cases = (replace(case, label=case.label and spelling[case.label]) for case in cohort.cases)
    return replace(cohort, cases=tuple(cases), classes=classes)


def grade_order(names: Sequence[str]) -> tuple[str, ...]:
    """From the lowest, where the names show their order: 0 and 1, KL2 and KL3, II and III, or mild and severe."""
    numbered = [_NUMBERED.fullmatch(folded(name)) for name in names]
    has_one_stem = all(numbered) and len({match[1] for match in numbered if match}) == 1
    readings: list[Sequence[float | None]] = [
        [small_number(name) for name in names],
        [degree(name) for name in names],
        [_ROMAN.get(match[2]) or small_number(match[2]) for match in numbered if match] if has_one_stem else [None],
    ]
    for ranks in readings:
        if None not in ranks and len(set(ranks)) == len(names):
            return tuple(name for _, name in sorted(zip(ranks, names, strict=True)))
    return ()


def without_test_rows(cohort: Cohort) -> np.ndarray:
    """A mask of the rows that may shape a model."""
    return np.array([case.split is not Split.TEST for case in cohort.cases])


def known_numbers(name: str, texts: Sequence[str], cohort: Cohort, unit: str | None = None) -> tuple[np.ndarray, str]:
    """A number for every case, and their unit. They are brought to `unit`, where both have one."""
    texts = ["" if cohort.codes.is_missing(name, text) else text for text in texts]
    refuse_cases(cohort, np.array([is_missing(text) for text in texts]), f"have no {name}", "Fill it in")
    own = column_unit(texts)
    factor = conversion(own, unit) if own and unit else 1.0
    if factor is None:
        raise InputError(f"The {name} is in {own}, and the model learnt it in {unit}. Give it in those.")
    return factor * column_numbers(name, settled_numbers(name, texts, cohort.codes)), own


def refuse_cases(cohort: Cohort, is_faulty: np.ndarray, fault: str, remedy: str) -> None:
    if names := [f"'{cohort.cases[row].id}'" for row in np.flatnonzero(is_faulty)]:
        listed = ", ".join(names[:_MOST_NAMED]) + ", and more" * (len(names) > _MOST_NAMED)
        raise InputError(f"{len(names)} case(s) {fault}: {listed}. {remedy}, or delete those rows.")
