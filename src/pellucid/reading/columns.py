"""Which of a sheet's columns is which, by its name or by the user's word."""

import re
from collections.abc import Mapping
from pathlib import Path

from pellucid.core.classes import find_concept, folded
from pellucid.core.errors import InputError, UsageError

ROLES = ("path", "label", "id", "patient", "split", "mask", "point", "roi", "series", "spacing")
CONCEPT = "concept:"
OUTLINE = "outline:"


def column_name(cell: str) -> str:
    return re.sub(r"^(concept|outline)\s*:\s*", r"\1:", folded(cell))


def is_role(name: str) -> bool:
    return name in ROLES or name.startswith((CONCEPT, OUTLINE))


def choices(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's `--column` pairs. An empty name says that no column has that role."""
    chosen = {column_name(ours): column_name(theirs or "") for ours, theirs in columns.items()}
    for role in chosen:
        if not is_role(role) or role in (CONCEPT, OUTLINE):
            raise UsageError(f"--column: '{role}' is not one of {', '.join(ROLES)}, concept:NAME or outline:NAME.")
    if chosen.get("path") == "":
        raise UsageError("--column: every sheet needs a path. Give path=NAME.")
    return chosen


def chooses_label(columns: Mapping[str, str]) -> bool:
    return "label" in choices(columns)


def require_no_columns(folder: Path, columns: Mapping[str, str]) -> None:
    if any(columns.values()):
        raise UsageError(f"{folder}: it has no sheet for --column to read. Name the sheet, or leave the option out.")


def chosen_positions(header: list[str], chosen: Mapping[str, str], sheet: Path) -> dict[str, int]:
    """Where the columns that the user named lie, by role."""
    names = [column_name(cell) for cell in header]
    for theirs in filter(None, chosen.values()):
        if theirs not in names:
            listed = ", ".join(filter(None, names))
            raise InputError(f"{sheet}: it has no column '{theirs}'. Its columns are: {listed}.")
        if names.count(theirs) > 1:
            raise InputError(f"{sheet}: two columns are called '{theirs}'. Rename or remove one.")
    return {role: names.index(theirs) for role, theirs in chosen.items() if theirs}


def role_positions(header: list[str], chosen: Mapping[str, str], sheet: Path) -> dict[str, int]:
    """The chosen columns and those that bear a role's own name, in the sheet's order."""
    positions = chosen_positions(header, chosen, sheet)
    for position, name in enumerate(map(column_name, header)):
        if name in (CONCEPT, OUTLINE):
            raise InputError(f"{sheet}: a column is called '{name}'. Put the concept's name after the colon.")
        if is_role(name) and name not in chosen and (name == "path" or name not in chosen.values()):
            if name in positions:
                raise InputError(f"{sheet}: two columns are called '{name}'. Rename or remove one.")
            positions[name] = position
    concepts = [role for role in positions if role.startswith(CONCEPT)]
    for count, name in enumerate(concepts):
        if twin := find_concept(name, concepts[:count]):
            raise InputError(f"{sheet}: the columns '{twin}' and '{name}' are one concept. Rename or remove one.")
    return dict(sorted(positions.items(), key=lambda item: item[1]))
