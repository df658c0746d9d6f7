"""Which of a sheet's columns is which, by its name or by the user's word."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pellucid.core.cases import ONLY_IMAGE
from pellucid.core.classes import find_concept, folded
from pellucid.core.errors import InputError, UsageError

ROLES = ("path", "label", "id", "patient", "split", "mask", "point", "roi", "series", "spacing")
CONCEPT = "concept:"
OUTLINE = "outline:"
OF_AN_IMAGE = ("path", "mask", "point", "roi", "series", "spacing")  # each may name its image, as in path:systole
SURVIVAL = ("time", "event")  # they stay among a case's further columns, since either may be a covariate


def column_name(cell: str) -> str:
    return re.sub(rf"^(concept|outline|{'|'.join(OF_AN_IMAGE)})\s*:\s*", r"\1:", folded(cell))


def is_role(name: str) -> bool:
    return name in ROLES or name.startswith((CONCEPT, OUTLINE)) or bool(image_of(name))


def image_of(role: str) -> str:
    """The image that a role such as mask:systole names, or nothing."""
    kind, _, image = role.partition(":")
    return image if kind in OF_AN_IMAGE else ""


def names_paths(row: Sequence[str], chosen: Mapping[str, str]) -> bool:
    """Whether this is a sheet's header."""
    names = set(map(column_name, row))
    if wanted := {theirs for role, theirs in chosen.items() if theirs and role.partition(":")[0] == "path"}:
        return bool(names & wanted)
    return any(name == "path" or name.startswith("path:") for name in names)


def choices(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's `--column` pairs. An empty name says that no column has that role."""
    chosen = {column_name(ours): column_name(theirs or "") for ours, theirs in columns.items()}
    known = ", ".join(ROLES + SURVIVAL)
    for role in chosen:
        if not (is_role(role) or role in SURVIVAL) or role in (CONCEPT, OUTLINE):
            raise UsageError(f"--column: '{role}' is not one of {known}, path:NAME, concept:NAME or outline:NAME.")
    if chosen.get("path") == "" and not any(map(image_of, chosen)):
        raise UsageError("--column: every sheet needs a path. Give path=NAME.")
    return chosen


def chooses_label(columns: Mapping[str, str]) -> bool:
    return "label" in choices(columns)


def require_no_columns(folder: Path, columns: Mapping[str, str]) -> None:
    if any(columns.values()):
        raise UsageError(f"{folder}: it has no sheet for --column to read. Name the sheet, or leave the option out.")


def chosen_positions(header: list[str], chosen: Mapping[str, str], sheet: object) -> dict[str, int]:
    """Where the columns that the user named lie, by role."""
    names = [column_name(cell) for cell in header]
    for theirs in filter(None, chosen.values()):
        if theirs not in names:
            listed = ", ".join(filter(None, names))
            raise InputError(f"{sheet}: it has no column '{theirs}'. Its columns are: {listed}.")
        if names.count(theirs) > 1:
            raise InputError(f"{sheet}: two columns are called '{theirs}'. Rename or remove one.")
    return {role: names.index(theirs) for role, theirs in chosen.items() if theirs}


def role_positions(header: list[str], chosen: Mapping[str, str], sheet: object) -> dict[str, int]:
    """The chosen columns and those that bear a role's own name, in the sheet's order."""
    positions = chosen_positions(header, chosen, sheet)
    for position, name in enumerate(map(column_name, header)):
        if name in (CONCEPT, OUTLINE):
            raise InputError(f"{sheet}: a column is called '{name}'. Put the concept's name after the colon.")
        if is_role(name) and name not in chosen and (name == "path" or name not in chosen.values()):
            if name in positions:
                raise InputError(f"{sheet}: two columns are called '{name}'. Rename or remove one.")
            positions[name] = position
    positions = _with_known_images(positions, chosen, sheet)
    concepts = [role for role in positions if role.startswith(CONCEPT)]
    for count, name in enumerate(concepts):
        if twin := find_concept(name, concepts[:count]):
            raise InputError(f"{sheet}: the columns '{twin}' and '{name}' are one concept. Rename or remove one.")
    return dict(sorted(positions.items(), key=lambda item: item[1]))


def _with_known_images(positions: dict[str, int], chosen: Mapping[str, str], sheet: object) -> dict[str, int]:
    """A sheet has one plain path, or named ones. The columns of an image that the user set aside go with it."""
    images = {image_of(role) for role in positions if role.startswith("path:")}
    if chosen.get("path"):
        own = image_of(chosen["path"])
        plain = {role.partition(":")[0]: at for role, at in positions.items() if own and image_of(role) == own}
        return plain | {role: at for role, at in positions.items() if not image_of(role)}
    if images and "path" in positions:
        if not any(role.startswith("path:") for role in chosen):
            raise InputError(
                f"{sheet}: it has both 'path' and 'path:{min(images)}'. Name every image, as in path:first."
            )
        del positions["path"]
    if ONLY_IMAGE in images and len(images) > 1:
        raise InputError(f"{sheet}: one of several images is called '{ONLY_IMAGE}'. Name it for what it shows.")
    if not images and "path" not in positions:
        raise UsageError("--column: every sheet needs a path. Give path=NAME.")
    for role in list(positions):
        if (image := image_of(role)) and image not in images:
            if images and f"path:{image}" not in chosen:
                raise InputError(f"{sheet}: it has a column '{role}', and no 'path:{image}'. Mend its spelling.")
            del positions[role]
    return positions
