"""Label sheets."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pellucid.core.cases import Case, Cohort
from pellucid.core.classes import find_concept, folded
from pellucid.core.errors import InputError, UsageError
from pellucid.core.numbers import is_missing
from pellucid.reading.cells import Cells, has_header, read_cells
from pellucid.reading.columns import CONCEPT, ROLES, choices, chosen_positions, column_name, is_role, role_positions
from pellucid.reading.fields import check_cell, read_field, whole_number
from pellucid.reading.lookalikes import Column, find_lookalike
from pellucid.reading.naming import default_ids
from pellucid.reading.paths import PathFinder

_CONCEPT_WORDS = {
    **dict.fromkeys(["1", "yes", "y", "true", "present"], True),
    **dict.fromkeys(["0", "no", "n", "false", "absent"], False),
}
_MOST_PROBLEMS_SHOWN = 50


def lists_cases(path: Path, columns: Mapping[str, str]) -> bool:
    wanted = choices(columns).get("path", "path")
    return has_header(path, lambda row: wanted in map(column_name, row))


def read_sheet(path: Path, columns: Mapping[str, str], labelled: bool) -> Cohort:
    """`columns` maps Pellucid's names to the sheet's own. Splits and patients matter only to `labelled` work."""
    chosen = choices(columns)
    wanted = chosen.get("path", "path")
    cells = read_cells(
        path,
        lambda row: wanted in map(column_name, row),
        f"It needs a column '{wanted}'; if yours has another name, give --column path=NAME.",
    )
    positions = role_positions(cells.header, chosen, path)
    if not cells.rows:
        raise InputError(f"{path}: it has a header and no cases. Add a row for each image.")
    spare = [Column(at, name, cells.column(at)) for at, name in enumerate(cells.header) if at not in positions.values()]
    unsettled = [
        role
        for role in (("mask", "split", "patient") if labelled else ("mask",))
        if role not in chosen and not (role in positions and any(cells.column(positions[role])))
    ]
    taken = {role: column for role in unsettled if (column := find_lookalike(role, spare, path))}
    positions |= {role: column.position for role, column in taken.items()}
    notes = tuple(f"Read the column '{column.name}' as the {role}." for role, column in taken.items())
    # A column whose role the user has given to another keeps its values under another name.
    names = [f"sheet's {name}" if is_role(name) else name for name in (column_name(item.name) for item in spare)]
    cases = tuple(
        Case(case_id, path, columns={name: item.texts[row] for name, item in zip(names, spare, strict=True) if name})
        for row, case_id in enumerate(default_ids(cells.column(positions["path"])))
    )
    return _filled(Cohort(cases, notes=notes, sheets=(path,)), cells, positions, path, PathFinder(path.parent))


def with_chosen_columns(
    cohort: Cohort, cells: Cells, columns: Mapping[str, str], sheet: Path, finder: PathFinder
) -> Cohort:
    """A public data set, one case for each row of its table, with the columns that the user names."""
    chosen = choices(columns)
    if not chosen:
        return cohort
    cleared: dict[str, Any] = {role: None for role, theirs in chosen.items() if not theirs and role in ROLES}
    cleared.pop("id", None)
    dropped = [role.removeprefix(CONCEPT) for role in chosen if role.startswith(CONCEPT)]
    cohort = replace(
        cohort,
        cases=tuple(replace(case, **cleared) for case in cohort.cases),
        concepts=tuple(name for name in cohort.concepts if not find_concept(name, dropped)),
        paper_concepts=() if dropped else cohort.paper_concepts,
    )
    return _filled(cohort, cells, chosen_positions(cells.header, chosen, sheet), sheet, finder)


def _filled(cohort: Cohort, cells: Cells, positions: Mapping[str, int], sheet: Path, finder: PathFinder) -> Cohort:
    """Give each case what its row says in these columns."""
    roles = {role: at for role, at in positions.items() if role in ROLES}
    if "split" in roles and all(map(is_missing, cells.column(roles["split"]))):
        del roles["split"]
    concepts = {role.removeprefix(CONCEPT): at for role, at in positions.items() if role.startswith(CONCEPT)}
    cases, problems = [], []
    for case, (line, row) in zip(cohort.cases, cells.rows, strict=True):
        try:
            fields: dict[str, Any] = {role: read_field(role, row[at], finder) for role, at in roles.items()}
            fields["id"] = fields.get("id") or case.id
            rated = {name: _concept_value(name, row[at]) for name, at in concepts.items() if not is_missing(row[at])}
            kept = {name: value for name, value in case.concepts.items() if name not in concepts}
            cases.append(replace(case, concepts=kept | rated, **fields))
        except (InputError, UsageError) as error:
            problems.append(f"{sheet}, row {line}: {error}")
    if len(problems) > _MOST_PROBLEMS_SHOWN:
        problems[_MOST_PROBLEMS_SHOWN:] = [f"And {len(problems) - _MOST_PROBLEMS_SHOWN} more."]
    if problems:
        raise InputError("\n".join(problems))
    return replace(cohort, cases=tuple(cases), concepts=(*cohort.concepts, *concepts))


def _concept_value(name: str, text: str) -> bool:
    check_cell(f"concept '{name}'", text)
    word = folded(whole_number(text))
    if word not in _CONCEPT_WORDS:
        raise InputError(f"'{CONCEPT}{name}' is '{text}'. Write 1 or 0, or leave it blank for unknown.")
    return _CONCEPT_WORDS[word]
