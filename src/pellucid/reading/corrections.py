"""Readers' corrections, as reports save them: an `id` column, and a `concept:NAME` column for each concept."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pellucid.core.cases import Cohort, Split
from pellucid.core.classes import find_concept, find_name
from pellucid.core.concepts import ConceptValue
from pellucid.core.errors import InputError
from pellucid.core.numbers import is_missing, small_number
from pellucid.core.tables import Frame
from pellucid.core.variables import Kind, Variable
from pellucid.core.wording import mark_in_words
from pellucid.reading.cells import read_cells, sheet_path
from pellucid.reading.columns import CONCEPT, column_name
from pellucid.reading.concept_columns import concept_column
from pellucid.reading.images import require_file
from pellucid.reading.paths import bare_name

_COPY = re.compile(r"(.*-corrections)(?: ?\(|-)([0-9]+)\)?")


@dataclass(frozen=True)
class Correction:
    id: str
    concept: str
    text: str
    where: str


def correction_files(paths: Sequence[Path | Frame]) -> list[Path | Frame]:
    files: list[Path | Frame] = []
    for path in paths:
        if isinstance(path, Frame):
            files.append(path)
            continue
        require_file(path)
        if not (found := sorted(path.glob("*corrections*.csv")) if path.is_dir() else [path]):
            raise InputError(f"{path}: it holds no file named like '*corrections*.csv'. Name the file itself.")
        files += _latest(found)
    return files


def _latest(files: Sequence[Path]) -> list[Path]:
    """A browser numbers each later copy of a case's file, and that holds all of the case's corrections."""
    copies: dict[str, list[tuple[int, Path]]] = {}
    for file in files:
        match = _COPY.fullmatch(file.stem)
        copies.setdefault(match[1] if match else file.stem, []).append((int(match[2]) if match else 0, file))
    return [max(own)[1] for own in copies.values()]


def read_corrections(sheet: Path | Frame) -> Iterator[Correction]:
    path = sheet_path(sheet)
    cells = read_cells(sheet, lambda row: "id" in map(column_name, row), "Give the CSV that a report saved.")
    names = [column_name(cell) for cell in cells.header]
    if not any(name.startswith(CONCEPT) for name in names):
        raise InputError(f"{path}: it has no 'concept:NAME' column. Give the CSV that a report saved.")
    for line, row in cells.rows:
        if [column_name(cell.lstrip("\ufeff")) for cell in row] == names:
            continue  # files that were joined end to end
        for name, text in zip(names, row, strict=True):
            if name.startswith(CONCEPT) and not is_missing(text):
                yield Correction(row[names.index("id")], name.removeprefix(CONCEPT), text, f"{path}, row {line}")


def with_corrections(cohort: Cohort, corrections: Sequence[Correction], concepts: Sequence[Variable]) -> Cohort:
    """Test rows keep their own labels, and its notes say how many corrections that leaves out."""
    rows: dict[str, set[int]] = {}
    for row, case in enumerate(cohort.cases):
        rows.setdefault(bare_name(case.path), set()).add(row)  # a lone image's report is named by its file
    rows |= {case.id: {row} for row, case in enumerate(cohort.cases)}
    variables = {variable.name: variable for variable in concepts}
    marks: dict[int, dict[str, ConceptValue]] = {}
    held_out = 0
    for item in corrections:
        found = rows.get(item.id) or rows.get(item.id.removeprefix("'")) or set()
        if len(found) != 1:
            raise InputError(f"{item.where}: {len(found)} cases of the data are called '{item.id}'. Correct the id.")
        if (name := find_concept(item.concept, list(variables))) is None:
            known = ", ".join(variables) or "none; add 'concept:NAME' columns, or give --concepts-from"
            raise InputError(f"{item.where}: the model has no concept '{item.concept}'. It has: {known}.")
        (row,) = found
        mark = _mark(item, variables[name])
        if cohort.cases[row].split is Split.TEST:
            held_out += 1
        elif marks.setdefault(row, {}).setdefault(name, mark) != mark:
            raise InputError(f"{item.where}: another correction gives '{name}' of '{item.id}' another value. Keep one.")
    cases = (replace(case, concepts={**case.concepts, **marks.get(row, {})}) for row, case in enumerate(cohort.cases))
    for row, own in marks.items():
        for name, mark in own.items():
            case = cohort.cases[row]
            before = mark_in_words(case.concepts[name]) if name in case.concepts else "unrated"
            logging.getLogger("pellucid").info(
                f"Corrected '{name}' of '{case.id}' from {before} to {mark_in_words(mark)}."
            )
    note = f"Took {sum(map(len, marks.values()))} correction(s) of {len(marks)} case(s)"
    note += f", and left out {held_out} of test rows." if held_out else "."
    return replace(cohort, cases=tuple(cases), notes=(*cohort.notes, note))


def _mark(item: Correction, variable: Variable) -> ConceptValue:
    text = item.text.removeprefix("'")
    mark: ConceptValue | None
    if variable.kind is Kind.GRADE:
        grade = small_number(text)
        low, high = variable.ends
        mark = grade if grade is not None and low <= grade <= high else None
        allowed = f"{low:g} to {high:g}"
    elif variable.kind is Kind.CATEGORY:
        mark = find_name(text, variable.levels)
        allowed = " or ".join(variable.levels)
    else:
        answer = next(iter(concept_column(item.concept, [text]).values.values()), None)
        mark = answer if isinstance(answer, bool) else None
        allowed = "present or absent"
    if mark is None:
        raise InputError(f"{item.where}: '{variable.name}' is '{item.text}'. Write {allowed}.")
    return mark
